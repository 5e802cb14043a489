"""A small study with draws, a paid round and the binarised scoring rule."""

from experiments.protocol.loader import parse_protocol

URNS = parse_protocol("""
format: 1
title: Urns
minutes: 5
consent: {text: "You can win up to {{ accuracy.amount }}."}
materials: {rounds: [{round: one}, {round: two}, {round: three}]}
flow:
  - use: scoring.explanation
  - loop: round
    over: rounds
    flow:
      - screen: belief
        text: The ball is {{ ball }}.
        questions: [{use: common.percent, name: belief, label: "Is the urn the first?"}]
  - use: scoring.result
debrief: {text: Thanks.}
draws:
  urn: {type: coin, at: round, percent: 50, outcomes: [first_urn, second_urn]}
  ball: {type: coin, at: belief, percent: 70 if urn == "first_urn" else 30, outcomes: [red, blue]}
  paid_round: {type: item, of: round}
  lottery: {use: scoring.lottery}
scores:
  paid_belief: {formula: belief | at(paid_round)}
  paid_truth: {formula: (urn == "first_urn") | at(paid_round)}
incentives:
  accuracy: {use: scoring.bonus, amount: 2, owed_after: round}
""")
