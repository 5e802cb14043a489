format: 1
title: Estimating the chances of life events
description: >-
  Belief updating about one's own future, after Powell (2022), whose twenty events and base rates it uses.
  The wording is a reconstruction and has not been piloted.
family: life_events
minutes: 12
reward: 2.40
currency: USD
stand_ins: [outlook]

variables:
  country: the United States  # Where the base rates apply.

factors:
  question_order: [own_first, average_first]

materials:
  events: life-events.csv

consent:
  title: Estimating the chances of life events
  text: |
    You are invited to take part in a research study of how people think about the future. It takes about
    {{ study.minutes }} minutes and pays {{ study.reward }}. You must be 18 or older.

    ## What you will do

    You will estimate how likely various events are, for you and for other people. We will show you figures from
    earlier research on how common each event is, and ask a few questions about you. Some events are pleasant.
    Others concern serious illness, crime, divorce and death.

    ## Your choice

    Taking part is voluntary, and you can stop at any time by closing this page. At the end you can have your
    answers deleted and still be paid.

    If you have a question, contact {{ study.contact | default("us through the site that sent you here") }}.
  recording: {use: common.recording}

flow:
  - screen: instructions
    title: How it works
    text: |
      You will see a series of events, one at a time. For each, we ask how likely it is to happen to **you**,
      and to **the average person** in {{ country }}. We then show you the actual figure for the average person, and
      ask about you once more.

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
      - screen: own_chance_again
        caption: *counter
        title: *event
        text: "> For the average person in {{ country }}, the actual chance is **{{ event.base_rate }}%**."
        questions:
          - use: common.percent
            name: risk_after
            measure: risk_after
            hint: *own_hint
            label: Knowing this, what is the chance that it will happen to **you**?

  - screen: attention
    check: {kind: attention}
    questions:
      - name: attention
        type: number
        label: To show that you are reading each question, type the number 77.
        correct: 77

  # Stand-ins with the keying of the Life Orientation Test-Revised, whose wording belongs to its authors.
  - screen: outlook
    caption: About you
    questions:
      - name: outlook
        type: matrix
        label: How much do you agree with each statement?
        hint: There are no right or wrong answers.
        min: 0
        max: 4
        numbered: false
        labels: {0: Strongly disagree, 1: Disagree, 2: Neutral, 3: Agree, 4: Strongly agree}
        rows:
          - {name: outlook_1, label: "When I start something new, I assume that it will turn out well."}
          - {name: outlook_2, label: I like to try food that I have never had before.}
          - {name: outlook_3, label: My plans have a way of falling apart.}
          - {name: outlook_4, label: I look forward to what the coming years will bring.}
          - {name: outlook_5, label: I prefer mornings to evenings.}
          - {name: outlook_6, label: I keep my belongings tidy.}
          - {name: outlook_7, label: I tend to brace myself for disappointment.}
          - {name: outlook_8, label: I often listen to music while I work.}
          - {name: outlook_9, label: Lucky breaks are something that other people get.}
          - {name: outlook_10, label: "However hard a week is, I trust that better ones lie ahead."}

  - use: common.demographics

debrief:
  text: |
    This study looks at how people revise their beliefs when they learn something new. We compare how far your
    estimates moved with how far the laws of probability say they should, and ask whether good news and bad
    news are treated alike.

    The figures that we showed you come from earlier research. They are averages over many people, may be out of
    date, and are **not advice about your own health, safety or finances**. If anything here has worried you,
    please talk to a doctor or another qualified adviser.

    If you have a question, contact {{ study.contact | default("us through the site that sent you here") }}.

scores:
  trait_optimism:
    label: Trait optimism, 0 to 24
    measure: trait_optimism
    items: [outlook_1, outlook_3, outlook_4, outlook_7, outlook_9, outlook_10]
    reverse: [outlook_3, outlook_7, outlook_9]

exclusions:
  - rule: failed_attention_check
    reason: Did not type the instructed number
    when: failed.attention > 0
