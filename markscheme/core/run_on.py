"""Where a reply runs on into a question of the model's own.

A label such as "Question:" may as well restate our question, or ask a step of the working. So it
starts a new turn only after an answer, or where the prompt shows that it asks something else.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from markscheme.core.quoting import blank, without_strings
from markscheme.core.turn_labels import ASSISTANT, find_labels, labels_before_cue, may_hold_label

_QUESTION_LENGTH = 400  # characters of a question that are compared with the prompt
_MOST_LABELS = 200  # past this many questions of its own, a reply has left ours
_SAME_WORDS = 0.8  # the share of a question's words that are the prompt's, if it restates it
_OTHER_WORDS = 0.6  # and the share below which it may be about something else
_ANSWERED = "\1"  # stands at the end of a closed block or answer tag that has been blanked

# An answer to the whole question: a box, a tag, a block of code, "#### 18" or "the answer is 18"
_FINAL_ANSWER = re.compile(
    rf"""{_ANSWERED}
    | \\(?:boxed|fbox) (?: \s?\{{ (?!\s*+\}}) | [ ]\w )
    | \#{{4}} [ ]? (?!\d++[.)][ ]) (?: [-$\\(]{{0,9}}\d | [A-J]\)?\.?$ )
    | (?-i: \b[A-J]\)?[ ]is[ ](?:the[ ])?correct
        | \bI(?:'d|'ll)?[ ](?:choose|pick|select|go[ ]with)[ ]\(?[A-J]\b )
    | (?: answer[ ](?:is|would[ ]be|must[ ]be) | (?:final|correct)[ ](?:option|choice)[ ]is
        | final[ ]answer\**+: | 答案[是为] | 故选
        | respuesta[ ](?:\w++[ ])?es\b | réponse[ ](?:\w++[ ])?est\b
        | antwort[ ](?:ist|lautet) | ответ[ ]?(?:[—–-]|равен)
      ) [\s:*]*+ (?-i: (?!(?:an?|not|in|between)[ ]) ) [^\s,.?]""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
# A line that gives a result: "18 eggs", "(B) Plum" or "Paris", but not "Let's think."
_RESULT = (
    r"(?!(?:Let|First|Step|To|We|I)\b[^.\n]|\d[.)] )"
    r"(?:[^\n\d]{0,200}+\d|\(?[A-J](?:[).:,]|$)|[^\n:]{1,40}+$)"
)
# An answer to the question that was asked last: "Answer: 18" or "A: 18"
_LABELLED_ANSWER = re.compile(
    r"(?:\b(?i:answer|respuesta|réponse|antwort|ответ)|答案?|(?<!\S)A)\**+ ?[:：\]】]"
    rf"[\s*]*+{_RESULT}",
    re.MULTILINE,
)
# A reply that gives its answer with no cue: "18 eggs", "x = 5", "B. Plum", "yes" or a JSON value
_BARE_ANSWER = re.compile(
    r"[-$(*]*+(?:(?!\d[.)] )(?:\d|\\|\w ?= ?)[^\n:]{0,30}|(?!I\.[ ].*\n)[A-J](?:[).](?s:.*)|\**+)"
    r"|(?i:yes|no|true|false)\W*+)|[{\[](?s:.*)[}\]]"
)
# What follows a label and asks nothing new: "Problem: this is wrong" or "Question 2: \boxed{5}"
_NOT_A_QUESTION = re.compile(
    r"[\s*$]*+(?:\\?[(\[]? ?\\boxed|the answer is|(?:wait|but|or|hmm+|actually|maybe)\b|no[,.]"
    r"|is (?:this|that|it)(?: \w++)? (?:right|correct)|(?:did|have|am) I\b|are (?:you|we) sure"
    r"|(?:this|that|it) (?:is wrong|fails|ignores|misses|does ?n)|the above|I (?:forgot|mis|made))",
    re.IGNORECASE,
)
# A block of code, or a string in triple quotes, even if it is left open
_BLOCK = (
    r"(?P<fence>```|~~~)(?s:.*?)(?:(?P<closed>(?P=fence))|\Z)|\"{3}(?s:.*?)\"{3}|'{3}(?s:.*?)'{3}"
)
_CODE = re.compile(r"[({\[=;]")  # what a program or JSON has, and an example's input seldom does
_ANSWER_LABEL = re.compile(r"(?<!\S)[*\[]*+(?:A|Answer|Solution)\**+[:\]]")  # "**Answer:**"
# A blank line, or the start of an answer
_QUESTION_END = re.compile(r"\n\n|\b(?:A|Answer|Assistant|Solution):|(?<=.)[Tt]he answer is")
_OPTIONS = re.compile(r"\sA[.):] .*\s\(?B[.):] |\(A\) .*\(B\) ", re.DOTALL)  # "A. Mars B. Venus"
# A quick check for the pattern below
_ASKS_AND_GOES_ON = re.compile(r"\?\n++(?:\(?A|The a)")
# A paragraph that asks something, and goes straight on to options or to an answer
_EXERCISE = re.compile(
    r"\n\n(?P<question>[^\n?]{1,400}+)\?\n++"
    r"(?:(?P<options>\(?A[.)] [^\n]*+\n\(?B[.)] )|A:|Answer:|The answer is)"
)
_WORD = re.compile(r"\d++|[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]++")  # "12", "问" or "eggs"
# "What is" or "is it?", but not the "2 legs" of "Human: 2 legs"
_SPEECH = re.compile(r"\s*+(?:[^\W\d]++,? \w|[\u4e00-\u9fff]|[^\n?？]*+[?？])")


def run_on_start(text: str, prompt: str | None, answer_tag: str | None) -> int | None:
    """Where a new turn starts in a text that holds no reasoning, or `None`. Takes linear time."""
    start = _labelled_start(text, prompt, answer_tag) if may_hold_label(text, prompt) else None
    if start is None and "?" in text:
        return _unlabelled_start(text, prompt or "", answer_tag)
    return start


def _unlabelled_start(text: str, prompt: str, answer_tag: str | None) -> int | None:
    """Where a question with no label follows the answer, and is laid out as a new exercise."""
    if not (_ASKS_AND_GOES_ON.search(text, text.find("?")) and _EXERCISE.search(text)):
        return None
    prose = _prose(text, prompt, answer_tag)
    answer = _BARE_ANSWER.fullmatch(prose.partition("\n\n")[0].strip())
    answer = answer or _FINAL_ANSWER.search(prose) or _LABELLED_ANSWER.search(prose)
    exercise = _EXERCISE.search(prose, answer.start()) if answer else None
    if not exercise or _NOT_A_QUESTION.match(exercise["question"]):
        return None
    known = _words(text[: exercise.start()]) | _words_of_prompt(prompt)
    new = _words(exercise["question"]) - known
    is_new = any(word.isdecimal() for word in new) or (exercise["options"] and new)
    return exercise.start() if is_new else None


def _labelled_start(text: str, prompt: str | None, answer_tag: str | None) -> int | None:
    text, prompt = "\n" + text, prompt or ""
    prose = _prose(text, prompt, answer_tag)
    reading = _Reading(text, prose, prompt)
    for count, label in enumerate(find_labels(prose, prompt)):
        if count == _MOST_LABELS or reading.starts_new_turn(label):
            return max(label.start() - 1, 0)
    return None


@dataclass
class _Reading:
    """What has been seen of a reply so far, as its labels are taken in order."""

    text: str
    prose: str
    """The text with its code, strings and tagged answers blanked."""
    prompt: str
    position: int = 0
    has_final_answer: bool = False
    has_answer: bool = False
    """Whether there is any answer to the question that was asked last."""
    own_question: str | None = None
    """The last question that the reply asked itself."""
    is_dialogue: bool = False
    """Whether the reply has announced the dialogue that it holds."""
    known_words: set[str] = field(init=False)
    """Those of our question and of the reply."""

    def __post_init__(self) -> None:
        self.known_words = set(_words_of_prompt(self.prompt))

    def starts_new_turn(self, label: re.Match[str]) -> bool:
        written = self.text[self.position : label.start()]
        self._note(written, self.prose[self.position : label.start()])
        self.position = label.end()
        following = self.text[label.end() : label.end() + _QUESTION_LENGTH].lstrip()
        question = _QUESTION_END.split(following, maxsplit=1)[0]
        if label["speaker"]:
            if following.startswith("<tool_response>"):
                return False
            is_new = self._is_new_speaker(label, written, question)
        elif _NOT_A_QUESTION.match(question) or self._is_part_of_ours(label):
            return False
        elif self.own_question is None:
            is_new = self.has_answer or self._leaves_ours_unanswered(label, written, question)
        else:
            is_new = self._ends_own_questions(written, question)
        self.own_question, self.has_answer = question, self.has_final_answer
        return is_new

    def _note(self, written: str, prose: str) -> None:
        self.known_words.update(_words(written))
        self.has_final_answer |= bool(_FINAL_ANSWER.search(prose))
        is_bare = self.position == 0 and _BARE_ANSWER.fullmatch(written.strip())
        self.has_answer |= self.has_final_answer or bool(is_bare or _LABELLED_ANSWER.search(prose))

    def _is_new_speaker(self, label: re.Match[str], written: str, question: str) -> bool:
        if self.has_answer and not self.is_dialogue:
            return True
        self.is_dialogue |= _is_lead_in(written)
        if self.is_dialogue or self._restates(question):
            return False
        is_answered = label.end() <= self._last_assistant
        is_speech = _SPEECH.match(question) and (_is_apart(written) or "?" in question)
        return bool(is_answered or is_speech or self._is_prompts_label(label))

    def _is_part_of_ours(self, label: re.Match[str]) -> bool:
        """Whether it is the "Question 2" of a prompt that asks several at once."""
        return bool(label["number"]) and label["question"] + label["number"] in self.prompt

    def _leaves_ours_unanswered(self, label: re.Match[str], written: str, question: str) -> bool:
        """Whether the first label starts a new turn, though no marked answer came before it."""
        if _is_lead_in(written) or self._restates(question):
            return False
        if not written.strip():
            return _is_apart(written) and self._is_foreign(question)
        if self._is_prompts_label(label):
            return _is_apart(written) or self._is_foreign(question)
        # A model that muses "Problem: 91 is not prime" gives that no answer of its own.
        if not _ANSWER_LABEL.search(self.text, label.end(), label.end() + _QUESTION_LENGTH):
            return False
        if self._is_foreign(question) and _is_apart(written):
            return True
        # Otherwise it must follow a result, bring numbers of its own and lead to no final answer.
        follows_result = any(word.isdecimal() for word in _words(written))
        new_numbers = sum(word.isdecimal() for word in _words(question) - self.known_words)
        is_other = new_numbers >= (1 if self.prompt else 2)
        return follows_result and is_other and self.position > self._last_final_answer

    def _ends_own_questions(self, written: str, question: str) -> bool:
        """Whether a label starts a new turn, when the last answer may be only to a step."""
        if not self.has_answer:
            return False
        is_apart = _is_apart(written)
        may_answer_ours = not self.prompt or self._restates(self.own_question or "")
        if self.has_final_answer:
            return may_answer_ours or is_apart or self._is_foreign(question)
        if _OPTIONS.search(question):
            return True
        # Steps lead up to a final answer, whereas a new turn answers as the one before it did.
        if self.position <= self._last_final_answer:
            return is_apart and self._is_foreign(question)
        if not self.prompt:
            return is_apart
        return self._is_foreign(question) or (may_answer_ours and not self._restates(question))

    def _restates(self, question: str) -> bool:
        words = _words(question)
        new = words - _words_of_prompt(self.prompt)
        is_same = len(new) <= (1 - _SAME_WORDS) * len(words)
        return bool(words) and is_same and not any(word.isdecimal() for word in new)

    def _is_foreign(self, question: str) -> bool:
        """Whether it brings numbers or options of its own, in words that are not ours."""
        words = _words(question)
        new = words - self.known_words
        is_unlike = len(new) > (1 - _OTHER_WORDS) * len(words)
        brings_its_own = any(word.isdecimal() for word in new) or _OPTIONS.search(question)
        return bool(self.prompt and is_unlike and brings_its_own)

    def _is_prompts_label(self, label: re.Match[str]) -> bool:
        return (label["question"] or label["speaker"]) in labels_before_cue(self.prompt)

    @cached_property
    def _last_assistant(self) -> int:
        return max((found.start() for found in ASSISTANT.finditer(self.prose)), default=-1)

    @cached_property
    def _last_final_answer(self) -> int:
        return max((found.start() for found in _FINAL_ANSWER.finditer(self.prose)), default=-1)


def _prose(text: str, prompt: str, answer_tag: str | None) -> str:
    """The text with all that may hold a label, and yet start no turn, blanked."""

    def marked(found: re.Match[str]) -> str:
        is_answer = found["tag"] or (found["closed"] and _CODE.search(found[0]))
        return blank(found)[1:] + (_ANSWERED if is_answer else "\0")

    in_block = prompt.count("```") % 2 == 1 and not text.lstrip().startswith("```py")
    prefill = "```" if in_block else ""
    blanked = _enclosing(answer_tag).sub(marked, prefill + text)
    return without_strings(blanked[len(prefill) :])


@lru_cache(maxsize=64)
def _enclosing(answer_tag: str | None) -> re.Pattern[str]:
    """Matches a block, a long string or `<answer>…</answer>`."""
    name = re.escape(answer_tag or "answer")
    return re.compile(rf"{_BLOCK}|(?P<tag><{name}>(?:(?!</?{name}>)(?s:.))*+</{name}>)")


def _is_apart(written: str) -> bool:
    """Whether a blank line ends it. The next line break belongs to the label."""
    return written.rstrip(" \r").endswith("\n")


def _is_lead_in(written: str) -> bool:
    return written.rstrip().rstrip("*").endswith((":", "："))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


@lru_cache(maxsize=256)
def _words_of_prompt(prompt: str) -> frozenset[str]:
    """Those of its last question, since a few-shot prompt's examples hold any word."""
    labels = find_labels("\n" + prompt, prompt) if labels_before_cue(prompt) else []
    return frozenset(_words(prompt[labels[-1].start() :] if labels else prompt))
