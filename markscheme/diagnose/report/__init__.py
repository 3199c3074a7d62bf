"""`markscheme report`: what a run is teaching, worked out from its records.

For `markscheme report runs/arithmetic-1`:

1. `groups` reads `rollouts.jsonl` one group at a time, such as rewards of 1, 0, 0 and 1 at step 7.
2. `digest` counts the group, and keeps only what a report shows, so that memory stays small:
   - `group_signal`, one folder up, labels it `signal` and finds each term's share of its variance;
   - `curves` adds its mean reward of 0.5 to step 7;
   - `comparison`, under `--against`, counts the verdicts that another suite changes;
   - `excerpts` may keep its text, as one of a seeded sample.
3. `figures` turns the digest into rows, such as "Reward" and "0.210 → 0.640".
4. `terminal` prints those. `html_page` puts them, with `charts` and the excerpts, into the
   template in `page/`.
"""
