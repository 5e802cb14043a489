// Optional: without this script, the server points out clashing ticks and wrong totals, and adds follow-up questions.
"use strict";

// "None of these" and "Prefer not to say" clear the rest of their question, and any other answer clears them.
function keepAlone({ target }) {
  const fields = [...(target.closest(".question")?.querySelectorAll("input[name]") ?? [])];
  const own = fields.filter((field) => field.name === fields[0].name && field.type !== "radio");
  const isGiven = (field) => (field.type === "checkbox" ? field.checked : field.value.trim());
  if (target.matches("[data-alone]:checked")) {
    for (const field of own.filter((each) => each !== target && isGiven(each))) {
      if (field.type === "checkbox") field.checked = false;
      else {
        field.value = "";
        field.dispatchEvent(new Event("input")); // For its slider.
      }
    }
  } else if (own.some((field) => !field.matches("[data-alone]") && isGiven(field))) {
    for (const field of own) if (field.matches("[data-alone]")) field.checked = false;
  }
}

function showTotals() {
  for (const line of document.querySelectorAll(".total")) {
    const texts = [...line.parentElement.querySelectorAll(".entry input")].map((field) => plainNumber(field.value).trim());
    // The server reads more ways of writing a number. No sum is better than one that it would disagree with.
    line.hidden = !texts.every((text) => /^(\d*|\d*\.(\d{0,2}|\d{4,})) ?%?$/.test(text));
    const sum = +texts.reduce((total, text) => total + (parseFloat(text) || 0), 0).toFixed(8);
    const shown = line.querySelector("b");
    if (shown.textContent !== localNumber(sum)) shown.textContent = localNumber(sum);
    line.classList.toggle("reached", sum === Number(line.dataset.total));
  }
}

// The server decides, so that the page holds no condition, and no question that is meant for somebody else.
function followAnswers(form) {
  const places = form.querySelectorAll(".follow-up");
  const address = form.getAttribute("action");
  if (!places.length || !address) return;
  let timer, asked;
  async function update() {
    const body = new URLSearchParams(new FormData(form));
    if (String(body) === asked) return;
    asked = String(body);
    const reply = await fetch(`${address.split("?")[0]}?follow_ups`, { method: "POST", body });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (String(body) !== asked) return;
    page.querySelectorAll(".follow-up").forEach((wanted, index) => {
      const place = places[index];
      const wasShown = place.children.length && !place.hidden;
      place.hidden = !wanted.children.length && place.children.length > 0;
      if (!place.children.length) place.append(...wanted.children);
      place.classList.toggle("new", !wasShown && !place.hidden && place.children.length > 0);
      place.querySelectorAll(".slider[hidden]").forEach((slider) => connectSlider(slider));
    });
    showTotals();
  }
  for (const type of ["input", "click", "touchend"]) {
    form.addEventListener(type, ({ target }) => {
      if (!target.matches("input, select, textarea")) return;
      clearTimeout(timer);
      timer = setTimeout(() => update().catch(() => (asked = "")), target.matches("select, :checked") ? 0 : 300);
    });
  }
}

for (const form of document.querySelectorAll("form:not(:disabled *)")) {
  form.addEventListener("input", keepAlone);
  // A slider fills in its number without an input event when it is only tapped.
  for (const type of ["click", "touchend"]) {
    form.addEventListener(type, (event) => event.target.type === "range" && keepAlone(event));
  }
  form.addEventListener("input", showTotals);
  followAnswers(form);
}
showTotals();
