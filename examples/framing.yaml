format: 1
title: Advice about a treatment
minutes: 3
reward: 0.60
contact: the.lab@university.edu

factors:
  frame: [gain, loss]
  source: [expert, peer]

consent:
  text: You will read a short piece of advice and say what you think of it. Questions go to {{ study.contact }}.

flow:
  - screen: about_you
    questions:
      - {name: trust, type: scale, min: 1, max: 7, label: "How much do you trust medicine in general?"}
  - screen: advice
    title: Some advice
    text: >-
      {{ "A doctor" if source == "expert" else "A friend" }} tells you that the treatment
      {{ "works for 70%" if frame == "gain" else "fails for 30%" }} of people.
    questions:
      - {name: rating, type: scale, min: 1, max: 7, label: "How willing would you be to take it?"}

analyses:
  framing:
    claim: People are more willing when they hear of successes.
    outcome: rating
    predictors: [frame]
    covariates: [source, trust]
    direction: greater
  authority:
    claim: The frame matters more when a doctor speaks.
    outcome: rating
    predictors: [frame, source]
    covariates: [trust]
    interactions: [[frame, source]]
