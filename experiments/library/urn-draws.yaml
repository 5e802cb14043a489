format: 1
title: Which urn is it?
description: >-
  Belief updating from signals of known strength, after Grether (1980), with a bonus for accuracy. The wording has not
  been piloted.
family: signals
minutes: 10
reward: 2.00
currency: USD

variables:
  problems: 5  # If you change the rows of the materials, change these two as well. They are used only in texts.
  balls: 4

materials:
  signals: urn-draws.csv

consent:
  title: Which urn is it?
  text: |
    You are invited to take part in a research study of how people judge chances. It takes about
    {{ study.minutes }} minutes and pays {{ study.reward }}. You can also win a bonus of {{ accuracy.amount }}, which
    depends on your answers and on chance. You must be 18 or older.

    ## What you will do

    The computer will secretly pick one of two urns and draw colored balls from it. You will estimate which urn it
    picked. Colors are given in words, and you need no math beyond percentages. Everything that we tell you is true.

    Near the start we check that the instructions are clear. You have two tries, with the text in front of you. If
    both are wrong, the study ends and we ask you to return your submission.

    ## Your choice

    Taking part is voluntary, and you can stop at any time by closing this page. At the end you can have your
    answers deleted and still be paid.

    If you have a question, contact {{ study.contact | default("us through the site that sent you here") }}.
  recording: {use: common.recording}

flow:
  - screen: instructions
    title: How it works
    text: |
      There are two urns, and each holds 10 balls. The **Red urn** holds more red balls than blue ones. The **Blue urn**
      holds more blue balls than red ones.

      You will play {{ problems }} games. Each goes like this:

      1. We tell you what is in the urns, and the chance that the computer picks each one.
      2. The computer secretly picks one urn, and keeps it for the whole game.
      3. It draws a ball at random from that urn, shows it to you, and **puts it back**.
      4. You estimate the chance that this statement is true: **“The computer picked the Red urn.”**

      Steps 3 and 4 happen {{ balls }} times. Then a new game begins, with a new pick that has nothing to do with the
      last one.

      ## Your estimate

      Type a percentage. **100** means that you are certain that it is the Red urn, and **0** that you are certain that
      it is the Blue urn. **50** means that both seem equally likely.

      Please use your own judgment, without a calculator or other help. You cannot change an answer once you continue.

  - use: scoring.explanation

  - screen: understanding
    title: Are the rules clear?
    check: {kind: comprehension, tries: 2, ending: failed_comprehension}
    text: |
      In each game, the computer secretly picks one urn and keeps it for the whole game. Each ball is put back before
      the next is drawn. You estimate the chance that it picked the Red urn, from 0 to 100. You have the best chance of
      the bonus if you report what you really believe.
    questions:
      - name: urn_same
        type: choice
        label: Within one game, where do the balls come from?
        shuffle: true
        correct: b
        options:
          - {value: a, label: From a newly picked urn each time}
          - {value: b, label: From the same urn every time}
          - {value: c, label: From the two urns in turn}
      - name: urn_replaced
        type: choice
        label: What happens to a ball after you have seen it?
        shuffle: true
        correct: a
        options:
          - {value: a, label: It is put back in its urn}
          - {value: b, label: It is moved to the other urn}
          - {value: c, label: It is left out of both urns}
      - name: urn_scale
        type: choice
        label: Suppose that you are nearly sure that the computer picked the **Blue** urn. Which estimate says so?
        correct: a
        options: [{value: a, label: 5%}, {value: b, label: 50%}, {value: c, label: 95%}]
      - name: urn_bonus
        type: choice
        label: What gives you the best chance of the bonus?
        shuffle: true
        correct: c
        options:
          - {value: a, label: Always answering either 0 or 100}
          - {value: b, label: Always staying close to 50}
          - {value: c, label: Always reporting what I believe}
    button: Check my answers

  - loop: signal
    over: signals
    flow:
      - screen: new_game
        when: signal.round == 1
        caption: Game {{ signal.problem }} of {{ problems }}
        title: A new game
        text: |
          The computer has secretly picked one of these urns. It will use that urn for all {{ balls }} balls.

          | Urn | Chance of being picked | Red balls | Blue balls |
          |---|---|---|---|
          | Red urn | {{ prior }}% | {{ majority }} | {{ 10 - majority }} |
          | Blue urn | {{ 100 - prior }}% | {{ 10 - majority }} | {{ majority }} |
        button: Draw the first ball
      - screen: estimate
        caption: Game {{ signal.problem }} of {{ problems }}, ball {{ signal.round }} of {{ balls }}
        title: The ball is {{ ball }}
        text: |
          | Urn | Red balls | Blue balls |
          |---|---|---|
          | Red urn | {{ majority }} | {{ 10 - majority }} |
          | Blue urn | {{ 10 - majority }} | {{ majority }} |

          Before this ball, {{ "the chance of" if signal.round == 1 else "your estimate for" }} the Red urn was
          **{{ prior if signal.round == 1 else belief | previous }}%**.
        questions:
          - use: common.percent
            name: belief
            measure: belief_after
            label: What is now the chance that the computer picked the **Red urn**?
            hint: Type a percentage from 0 (certainly the Blue urn) to 100 (certainly the Red urn).

  - screen: strategy
    title: How you decided
    questions:
      - name: used_help
        type: choice
        label: Did you use a calculator, a website or any other help?
        hint: Your answer has no effect on your pay or your bonus.
        options: [{value: none, label: "No, I used my own judgment"}, {value: some, label: "Yes, at least once"}]

  - screen: bonus_result
    title: Your bonus
    text: |
      The computer chose at random which estimate counts. It was the one after ball
      {{ signal.round | at(paid_round) }} of game {{ signal.problem | at(paid_round) }}.

      You gave the Red urn a chance of **{{ paid_belief }}%**, and it was the
      **{{ "Red" if paid_truth else "Blue" }} urn**. The random number was {{ lottery }}.

      Your bonus is **{{ accuracy.earned }}**.

  - use: common.demographics

debrief:
  text: |
    This study looks at how people revise their beliefs as evidence arrives. The laws of probability say how far each
    ball should move an estimate. People often move less than that, or give too little weight to what they knew
    before. We compare your estimates with those laws to learn when this happens. Almost nobody matches them exactly.

    The urns, the balls and the bonus were drawn at random, just as we described.

    If you have a question, contact {{ study.contact | default("us through the site that sent you here") }}.

# Priors are even around 50, so that neglecting them can't pass for favoring one urn.
draws:
  prior:
    type: element
    label: The chance of the Red urn, in percent
    at: signal
    same_for: problem
    outcomes: [30, 50, 70]
    measure: belief_before
  majority:
    type: element
    label: How many of an urn's 10 balls have its own color
    at: signal
    same_for: problem
    outcomes: [6, 7, 8]
  urn:
    type: coin
    label: The urn that was picked
    at: signal
    same_for: problem
    percent: prior
    outcomes: [red_urn, blue_urn]
  ball:
    type: coin
    label: The ball that was drawn
    at: estimate
    percent: 10 * majority if urn == "red_urn" else 100 - 10 * majority
    outcomes: [red, blue]
  paid_round: {type: item, of: signal, label: The round that counts for the bonus}
  lottery: {use: scoring.lottery}

scores:
  chance_if_true:
    label: The chance of this ball from the Red urn, in percent
    measure: chance_if_true
    formula: 10 * majority if ball == "red" else 100 - 10 * majority
  chance_if_false:
    label: The chance of this ball from the Blue urn, in percent
    measure: chance_if_false
    formula: 100 - 10 * majority if ball == "red" else 10 * majority
  paid_belief:
    label: The estimate that counts for the bonus
    formula: belief | at(paid_round)
  paid_truth:
    label: Whether it was the Red urn in the round that counts
    formula: (urn == "red_urn") | at(paid_round)

incentives:
  accuracy: {use: scoring.bonus, amount: 2, owed_after: signal}

endings:
  failed_comprehension:
    title: The study ends here
    text: >-
      Some answers about the rules were wrong on both tries, so we can't go on. Please return your submission. Thank you
      for your time.
    action: request_return
