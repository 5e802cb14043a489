format: 1
title: Judging the chances of life events
description: >-
  The update task of Sharot, Korn and Dolan (2011), with second estimates and recall in later passes. It adds positive
  and neutral events, and an estimate of the base rate, without which no verdict on optimism is possible. The negative
  and positive events are Powell's (2022). The neutral ones are ours, and their rates are approximate. The wording is
  a reconstruction and has not been piloted.
family: life_events
minutes: 20
reward: 4.00
currency: USD

variables:
  country: the United States  # Where the base rates apply.

factors:
  question_order: [own_first, average_first]

materials:
  events: life-events-two-pass.csv

consent:
  title: Judging the chances of life events
  text: |
    You are invited to take part in a research study of how people think about the future. It takes about
    {{ study.minutes }} minutes and pays {{ study.reward }}. You must be 18 or older.

    ## What you will do

    You will estimate how likely various events are, for you and for other people, and see figures on how common each
    event is. You will then answer more questions about the same events, and a few about you. Some events are pleasant
    or ordinary. Others concern serious illness, crime, divorce and death.

    ## Your choice

    Taking part is voluntary, and you can stop at any time by closing this page. At the end you can have your
    answers deleted and still be paid.

    If you have a question, contact {{ study.contact | default("us through the site that sent you here") }}.
  recording: {use: common.recording}

flow:
  - screen: instructions
    caption: Part 1 of 3
    title: How it works
    text: |
      You will see a series of events, one at a time. For each, we ask how likely it is to happen to **you**,
      and to **the average person** in {{ country }}. We then show you the figure for the average person. Please read
      each figure carefully.

      Answer with a percentage: **0** means that it cannot happen, and **100** that it is certain to. You can use
      decimals, so 0.5 means half of one percent.

      - Unless a time is named, think of a whole lifetime.
      - If an event **has already happened** to you, give the chance that it happens again, or that it stays true.
      - If it **doesn't apply** to you now, say because you have no car or aren't married, allow for your life
        changing. Answer 0 only if it can never happen.

      Please give your own best guess without looking anything up. You cannot change an answer once you continue.
    button: Start

  - loop: event
    over: events
    shuffle: true
    flow:
      - group: first_estimates
        reverse_if: question_order == "average_first"
        flow:
          - screen: own_chance
            caption: &counter Event {{ loop.number }} of {{ loop.count }}
            title: &event "{{ event.text | default(event.event) }}"
            text: "## Your own chance"
            questions:
              - use: common.percent
                name: risk_before
                measure: risk_before
                hint: &own_hint Type 0 to 100. If it has already happened, think of it happening again or lasting.
                label: What is the chance that this will happen to **you**?
          - screen: average_chance
            caption: *counter
            title: *event
            text: |
              ## Other people's chance

              Think of the average person in {{ country }}, not of yourself.
            questions:
              - use: common.percent
                name: base_rate_estimate
                measure: base_rate_estimate
                label: What is the chance that this will happen to **the average person**?
      - screen: base_rate
        caption: *counter
        title: *event
        text: "> For the average person in {{ country }}, the chance is **{{ event.base_rate }}%**."

  - screen: attention
    check: {kind: attention}
    questions:
      - name: attention
        type: number
        label: To show that you are reading each question, type the number 77.
        correct: 77

  - screen: second_part
    caption: Part 2 of 3
    title: The same events again
    text: |
      You will now see the same events in a new order. For each, give the chance that it will happen to **you**.

      Answer with what you believe now. It may be the same as before, or it may differ.

  - loop: second_estimates
    over: events
    same_items_as: event
    shuffle: true
    flow:
      - screen: own_chance_again
        caption: *counter
        title: *event
        questions:
          - use: common.percent
            name: risk_after
            measure: risk_after
            hint: *own_hint
            label: What is the chance that this will happen to **you**?

  # Nobody is warned of this part, since rehearsing the figures could change their second estimates.
  - screen: third_part
    caption: Part 3 of 3
    title: What do you remember?
    text: |
      In the first part we showed you a figure for each event: the chance for **the average person**. We now ask you
      to recall those figures.

      Nobody remembers them all, so give your best guess when you are unsure. Please don't look them up. Your pay does
      not depend on how many you get right.

  - loop: remembered_rates
    over: events
    same_items_as: event
    shuffle: true
    flow:
      - screen: recalled_rate
        caption: *counter
        title: *event
        questions:
          - use: common.percent
            name: recall
            measure: recall
            hint: Type the figure that you saw, from 0 to 100, or your best guess at it.
            label: What figure did we show you for **the average person**?

  - use: common.demographics

debrief:
  text: |
    This study looks at how people revise their beliefs when they learn something new. We compare your first and second
    estimates, and ask whether good news and bad news are treated alike. We asked you to recall the figures so that we
    can tell a difference in belief from a difference in memory.

    The figures for pleasant and unpleasant events come from earlier research, and those for ordinary events are
    approximate. They are averages over many people, may be out of date, and are **not advice about your own health,
    safety or finances**. If anything here has worried you, please talk to a doctor or another qualified adviser.

    If you have a question, contact {{ study.contact | default("us through the site that sent you here") }}.

exclusions:
  - rule: failed_attention_check
    reason: Did not type the instructed number
    when: failed.attention > 0
