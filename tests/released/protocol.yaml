# Every key and question type of format 1. Never edit this file: it stands for the ones that researchers have.
format: 1
title: Cities & cycling
description: A note for researchers.
family: null
language: en-GB
minutes: 7
reward: 1.50
currency: USD
contact: lab@example.org
deception: true
progress: false
stand_ins: [habits]
variables: {year: 2020, weight: 0.5, topic: cycling}
factors:
  order: [forward, backward]
  dose: [1, 2]
materials:
  cities: cities.csv
  colours:
    - {colour: red, warmth: 1}
    - {colour: blue, warmth: -1.5}

consent:
  title: May we ask about {{ topic }}?
  text: It takes {{ study.minutes }} minutes and pays {{ study.reward }}. Write to {{ study.contact }}.
  recording: We record how long each page takes, typing errors, pasting and leaving this tab.
  question: Will you take part?
  agree: I will
  decline: I won't

flow:
  - screen: welcome
    caption: Part 1
    title: Welcome
    text: These figures are from **{{ year }}**.
    button: Begin
    promises: prize
  - screen: understood
    check: {kind: comprehension, tries: 2, ending: confused}
    questions:
      - {name: understood, type: choice, label: "What is this about?", options: [cycling, sailing], correct: "{{ topic }}"}
  - screen: rides
    end_if:
      - {when: rides == "never", ending: not_a_rider}
    questions:
      - name: rides
        type: choice
        label: How often do you ride?
        hint: Think of last month.
        measure: riding
        shuffle: true
        options:
          - {value: daily, label: Every day}
          - {value: weekly, label: Every week}
          - {value: never, label: Not at all}
  - loop: city
    over: cities
    where: city.share > 10
    sample: 2
    shuffle: true
    when: year > 2000
    flow:
      - group: guesses
        reverse_if: order == "backward"
        flow:
          - screen: guess
            caption: City {{ loop.number }} of {{ loop.count }}
            questions:
              - {name: guess, type: number, label: "What share of trips in {{ city.text }} are by bicycle?", min: 0,
                 max: 100, unit: "%", whole: false, hint: Your best guess., measure: share_guess}
          - screen: sure
            questions:
              - {name: sure, type: slider, label: "How well do you know {{ city.text }}?", min: -50, max: 50, step: 0.5,
                 left: Not at all, right: Very well, unit: points, whole: false, hint: Drag or type., optional: true,
                 measure: knowing}
  - loop: colour
    over: colours
    reverse_if: dose == 2
    flow:
      - screen: liking
        questions:
          - {name: liking, type: scale, label: "Would you ride a {{ colour.colour }} one?", min: -2, max: 2,
             labels: {-2: Never, 2: Gladly}, numbered: true, hint: Go by feel., optional: false, measure: liking}
  - group: about_you
    shuffle: true
    when: rides != "never"
    flow:
      - screen: habits
        questions:
          - name: habits
            type: matrix
            label: How far do you agree?
            hint: There are no right answers.
            optional: false
            min: 1
            max: 3
            labels: {1: Disagree, 2: Neither, 3: Agree}
            numbered: false
            shuffle: true
            rows:
              - {name: keen, label: I ride in the rain., measure: keenness}
              - {name: wary, label: Traffic puts me off.}
      - screen: kit
        when: dose >= 1
        questions:
          - {name: kit, type: multiple_choice, label: "What do you own?", hint: Tick any., optional: true, shuffle: true,
             measure: kit, options: [Helmet, {value: lamp, label: "Lamp, front or rear"}]}
  - screen: attention
    title: Some quick ones
    check: {kind: attention}
    questions:
      - {name: attention, type: number, label: Type 77., whole: true, correct: 77}
      - {name: slide, type: slider, label: Choose 40., correct: 40}
      - {name: point, type: scale, label: Choose 1., correct: 1}
      - {name: tick, type: multiple_choice, label: Tick the first., options: [first, second], correct: first}
      - {name: word, type: text, label: Type forty in digits., correct: "40"}
      - {name: grid, type: matrix, label: Do as it says., rows: [{name: lowest, label: Choose the lowest., correct: 1}]}
  - screen: noticed
    reveals: prize
    text: You were in the {{ order }} group.
    check: {kind: manipulation}
    questions:
      - {name: noticed, type: choice, label: "Which group were you in?", options: [forward, backward], correct: "{{ order }}"}
  - use: common.demographics
  - screen: comment
    questions:
      - {name: comment, type: text, label: "Anything else?", hint: Give no names., lines: 3, min_length: 2, max_length: 200,
         optional: true, measure: comment}

debrief:
  title: What this was about
  text: There was **no contest**, and everyone gets the bonus.
  question: May we keep what you told us?
  keep: Keep it
  withdraw: Delete it

scores:
  eagerness: {label: Eagerness to ride, items: [keen, wary], reverse: [wary], method: mean, measure: eagerness}
  error: {label: Error in points, formula: (guess - city.share) * weight}
exclusions:
  - {rule: inattentive, when: failed.attention > 0, reason: Failed the attention check}
incentives:
  prize: {amount: 1.15, promise: "The best guesses win {{ prize.amount }}.", role: order, owed_after: city}
endings:
  completed: {title: Thank you, text: That was all.}
  confused: {title: This study isn't for you, text: Please return it., action: request_return, debrief: true}
  not_a_rider: {title: We need riders, action: screen_out, debrief: true}
  keen_rider: {title: Ride on, when: eagerness == 3, action: review}
