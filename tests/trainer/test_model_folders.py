import pytest

from markscheme.trainer.model_folders import make_savable


@pytest.mark.parametrize(
    ("kept", "ignored"),
    [
        ({"do_sample": True, "temperature": 0.6}, {}),
        ({"repetition_penalty": 1.1}, {"temperature": 0.6, "top_p": 0.9, "pad_token_id": -1}),
        ({"early_stopping": True, "num_beams": 2}, {"top_k": 5}),
        ({"use_cache": False}, {"cache_implementation": "static"}),
    ],
)
def test_only_generation_settings_that_are_ignored_are_unset(build_model, tmp_path, kept, ignored):
    model = build_model()
    settings = model.generation_config
    for name, value in (kept | ignored).items():
        setattr(settings, name, value)
    expected = settings.to_dict() | dict.fromkeys(ignored)
    make_savable(model)
    assert settings.to_dict() == expected
    settings.save_pretrained(tmp_path)
