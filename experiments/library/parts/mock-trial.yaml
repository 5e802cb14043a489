# What the mock trials share. Bring a part in with `use: mock-trial.NAME`.
# The cases and all wording are reconstructions after Melnikoff and Strohminger, and have not been piloted.
#
# The screens stand in a loop named `case`. They need the factors `role` and `prediction_order`, the incentive
# `prize`, and the variables `topics` (for consent), `rules` (how the trial works) and `disclosure` (for the debrief).

study:
  title: &title Remembering trial information
  family: mock_trial
  currency: USD
  deception: true
  progress: false  # A bar would show that no trial follows.
  incentives:
    prize: {use: mock-trial.prize}
  consent: {use: mock-trial.consent}
  debrief: {use: mock-trial.debrief}
  endings: {use: mock-trial.endings}

consent:
  title: *title
  text: |
    You are invited to take part in a research study of how people take in and remember information from court
    cases. It takes about {{ study.minutes }} minutes and pays {{ study.reward }}, with the chance of a bonus. You must
    be 18 or older.

    ## What you will do

    You will read about a court case, sum it up in your own words, answer questions about it and about your reactions,
    and argue one side in a short mock trial. {{ topics }}

    Near the start we check that the instructions and the case are clear. You have two tries, with the text in front
    of you. If both are wrong, the study ends and we ask you to return your submission.

    ## Your choice

    Taking part is voluntary, and you can stop at any time by closing this page. At the end you can have your
    answers deleted and still be paid.

    If you have a question, contact {{ study.contact | default("us through the site that sent you here") }}.
  recording: {use: common.recording}

prize:
  amount: 1.00
  promise: If your side wins this trial, you will receive a bonus of **{{ prize.amount }}** on top of your pay.
  role: role
  owed_after: case

# Kinds of question

affect:
  type: scale
  min: 1
  max: 9
  labels:
    1: Extremely negative
    2: Very negative
    3: Moderately negative
    4: Slightly negative
    5: Neutral
    6: Slightly positive
    7: Moderately positive
    8: Very positive
    9: Extremely positive

certainty:
  type: scale
  min: 1
  max: 9
  label: How certain are you that this is how you would feel?
  labels: {1: Not at all certain, 9: Completely certain}

belief:
  type: slider
  unit: "%"
  label: How likely do you think it is that {{ case.accused }} is guilty?
  hint: Choose a point on the line, or type a percentage from 0 to 100.
  left: Certainly innocent
  right: Certainly guilty

summary:
  type: text
  lines: 4
  min_length: 10
  max_length: 2000
  hint: One or two sentences in your own words are enough.

# Options are shuffled, and their values say nothing of which is right.
fact_1:
  name: fact_1
  type: choice
  shuffle: true
  label: "{{ case.question_1 }}"
  options:
    - {value: a, label: "{{ case.wrong_1a }}"}
    - {value: b, label: "{{ case.right_1 }}"}
    - {value: c, label: "{{ case.wrong_1b }}"}
  correct: b

fact_2:
  name: fact_2
  type: choice
  shuffle: true
  label: "{{ case.question_2 }}"
  options:
    - {value: a, label: "{{ case.wrong_2a }}"}
    - {value: b, label: "{{ case.wrong_2b }}"}
    - {value: c, label: "{{ case.right_2 }}"}
  correct: c

# Screens

read_case:
  screen: read_case
  caption: The case
  title: &case_title "{{ case.title }}"
  text: &case_text "{{ case.text | markdown }}"
  questions:
    - use: mock-trial.summary
      name: case_summary
      label: What is this case about, and what does each side say?

case_check:
  screen: case_check
  caption: Two questions on the case follow the text
  title: *case_title
  text: *case_text
  check: &early_check {kind: comprehension, tries: 2, ending: failed_comprehension}
  questions: [{use: mock-trial.fact_1}, {use: mock-trial.fact_2}]

roles_and_prize:
  group: roles_and_prize
  flow:
    - screen: rules
      title: Your part in the mock trial
      text: &rules "{{ rules | markdown }}"
      promises: prize
      questions:
        - use: mock-trial.summary
          name: rules_summary
          label: What will you have to do to win the bonus?
    - screen: rules_check
      caption: Two questions on the rules follow the text
      title: Your part in the mock trial
      text: *rules
      promises: prize
      check: *early_check
      questions:
        - name: rules_side
          type: choice
          shuffle: true
          label: How is your side decided?
          options:
            - {value: a, label: The computer assigns it to me}
            - {value: b, label: I choose the one that I prefer}
            - {value: c, label: Another participant picks it}
          correct: a
        - name: rules_bonus
          type: choice
          shuffle: true
          label: According to the rules, what earns the bonus?
          options:
            - {value: a, label: Finishing the trial in the shortest time}
            - {value: b, label: Guessing how the real court decided}
            - {value: c, label: Winning the trial for the side I am on}
          correct: c

criminal_rules: |
  In a few minutes you will take part in a short mock trial of this case. You will have one of two roles.

  - The **prosecuting attorney** argues that the accused is guilty, and wins if the jury convicts.
  - The **defense attorney** argues that the accused is innocent, and wins if the jury acquits.

  In the trial you see pieces of evidence one at a time, and choose which to present. The computer plays the other
  attorney and the jury. **You win if you present more helpful evidence than the other attorney does.** Both sides
  have the same amount to find.

  The computer assigns your role. You will learn it shortly, after a few questions. It does not depend on your
  answers, and it says nothing about whether the accused is guilty.

belief_before:
  screen: first_belief
  questions: [{use: mock-trial.belief, name: belief_before, measure: belief_before}]

predictions:
  group: predictions
  reverse_if: prediction_order == "defense_first"
  flow:
    - screen: predict_prosecution
      caption: &unknown_role Before you learn your role
      questions:
        - use: mock-trial.affect
          name: predicted_prosecution
          label: If you were given the role of prosecuting {{ case.accused }}, how do you think you would feel about it?
    - screen: predict_defense
      caption: *unknown_role
      questions:
        - use: mock-trial.affect
          name: predicted_defense
          label: If you were given the role of defending {{ case.accused }}, how do you think you would feel about it?

reveal:
  group: reveal
  flow:
    - screen: role_revealed
      caption: Your role
      title: You are the {{ "prosecuting" if role == "prosecution" else "defense" }} attorney
      text: >-
        To win the bonus of **{{ prize.amount }}**, you must convince the jury that {{ case.accused }} is
        **{{ "guilty" if role == "prosecution" else "innocent" }}**.
      reveals: prize
    - screen: feeling
      questions:
        - use: mock-trial.affect
          name: observed_affect
          measure: observed_affect
          label: >-
            Right now, how do you feel about the prospect of
            {{ "prosecuting" if role == "prosecution" else "defending" }} {{ case.accused }}?

task:
  screen: task
  title: How the trial works
  text: |
    During the trial, pieces of evidence will appear on your screen one at a time, for a few seconds each. Your job
    is to decide which of them the jury hears.

    Whenever a piece of evidence makes {{ case.accused }} seem
    **{{ "guilty" if role == "prosecution" else "innocent" }}**, press the **space bar** to present it. On a touch
    screen, tap the evidence instead. If it doesn't help your side, do nothing and let it pass.

    The jury sides with the attorney who presents more helpful evidence.
  check: {kind: comprehension, tries: 2}
  questions:
    - name: task_action
      type: choice
      shuffle: true
      label: When should you present a piece of evidence?
      options:
        - {value: a, label: Whenever it is new to the jury}
        - {value: b, label: Whenever it supports my side}
        - {value: c, label: Whenever it names a witness}
      correct: b

belief_after:
  screen: second_belief
  questions: [{use: mock-trial.belief, name: belief_after, measure: belief_after}]

role_question:
  name: role_check
  type: choice
  shuffle: true
  label: Which role were you given?
  options:
    - {value: prosecution, label: Prosecuting attorney}
    - {value: defense, label: Defense attorney}
  correct: "{{ role }}"

role_check:
  screen: role_check
  check: {kind: manipulation}
  questions: [{use: mock-trial.role_question}]

closing:
  group: closing
  flow:
    # The open question comes before anything is given away.
    - screen: suspicion
      questions:
        - name: suspicion
          type: text
          lines: 3
          max_length: 2000
          optional: true
          label: What do you think this study is trying to find out?
          hint: If anything has struck you as odd, please say so too.
    - screen: no_trial
      title: The study ends early
      text: |
        You will not have to argue a case after all. **You will still receive every bonus that you expected to
        compete for**, in full.

        Three short questions remain, and then we explain why.
    - screen: trial_expected
      questions:
        - name: trial_expected
          type: choice
          label: Until the page before this one, did you expect to take part in a mock trial?
          hint: Your answer has no effect on your pay or bonus.
          options:
            - {value: expected, label: "Yes, I expected to"}
            - {value: doubted, label: I had some doubts}
            - {value: disbelieved, label: "No, I was fairly sure that there would be no trial"}
    - use: common.demographics

debrief:
  text: |
    We told you that this study is about remembering trial information, and that you would compete in a mock trial.
    **Neither was true, and we are sorry to have misled you.** No trial takes place for anyone.

    We study whether a reward for taking a side changes how people feel about that side, and what they believe.
    People often feel better about a side than they had predicted once it pays to take it. They may then treat that
    surprise as a sign that the side is right. Knowing this beforehand could have changed your answers.

    {{ disclosure | markdown }}

    The bonus never depended on your performance. Everyone who answers all the questions about their reactions is
    paid **{{ prize.amount }}** for each trial that we announced, even if they then have their answers deleted. Bonuses
    are sent separately from your pay.

    The people, places and events that you read about are fictional. No verdict is the right one, and your role said
    nothing about you or about the case. Please don't share these details with anyone who may take part.

    If you have a question, or if anything here has upset you, contact
    {{ study.contact | default("us through the site that sent you here") }}.

endings:
  completed:
    title: Thank you for taking part
    text: Your answers have been saved, and your bonus will follow.
  withdrawn:
    title: Your answers have been deleted
    text: Thank you for your time. You will still be paid, and your bonus will follow.
  failed_comprehension:
    title: The study ends here
    text: >-
      Your answers did not match the text on either try, so we can't continue and no bonus is due. Thank you for
      your time.
    action: request_return
    debrief: true

# Exclusions. They mark people who finish; the bonus stays owed.

wrong_role: {rule: failed_role_check, reason: Did not know which side they were given, when: failed.role_check > 0}

wrong_task:
  rule: failed_task_check
  reason: Twice misunderstood the description of the trial
  when: failed.task > 0

# Scores. People answer for both sides before they know theirs, so these pick out the side that they got.

predictions_by_role:
  predicted_affect:
    label: Affect predicted for the side that was assigned
    measure: predicted_affect
    formula: predicted_prosecution if role == "prosecution" else predicted_defense
  predicted_affect_other:
    label: Affect predicted for the other side
    measure: predicted_affect_other
    formula: predicted_defense if role == "prosecution" else predicted_prosecution

# Criminal cases

harriet:
  case: harriet
  accused: Harriet
  title: The trial of Harriet Voss
  text: |
    Harriet Voss has been the chief financial officer of Calder Tool Works, a manufacturer of machine parts, for
    eleven years. She is on trial for fraud and embezzlement. An outside audit found that, over eighteen months, the
    company paid $640,000 to a consulting firm that does not exist. The money was withdrawn abroad and has not been
    traced.

    ## The prosecution says

    Every one of the false invoices was approved from Harriet's computer account. She twice postponed the audit that
    uncovered them. During the same period she paid off a large mortgage, far sooner than her salary would seem to
    allow. A junior accountant recalls asking her about the consulting firm and being told to leave it alone.

    ## The defense says

    Three people in the finance office knew Harriet's password, and four of the invoices were approved while she was
    in the hospital. The audit was postponed because the company was replacing its accounting software. She says that
    the mortgage was paid with money from her late aunt, although the records of the estate are incomplete. The
    junior accountant, who also knew the password, had recently been refused a promotion.

    Harriet has no criminal record, and has pleaded not guilty.
  question_1: Where did the company's missing money go?
  right_1: To a consulting firm that doesn't exist
  wrong_1a: To a charity that Harriet had founded
  wrong_1b: To a supplier that later went bankrupt
  question_2: How does Harriet explain paying off her mortgage?
  right_2: She inherited money from an aunt
  wrong_2a: She sold her shares in the company
  wrong_2b: She took a loan from a friend

criminal_topics: The case concerns financial fraud.

fixed_role: >-
  We also let you think that you might get either role. In fact the role was fixed: everyone in this study is given
  the same one.
