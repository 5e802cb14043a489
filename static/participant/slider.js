// Optional: without this script, the number is typed.
"use strict";

function connectSlider(box) {
  const slider = box.querySelector("input");
  const field = box.parentElement.querySelector("input[type=text]");
  const fromSlider = () => {
    field.value = localNumber(slider.value);
    box.classList.remove("untouched");
  };
  const fromField = () => {
    const number = parseFloat(plainNumber(field.value));
    box.classList.toggle("untouched", Number.isNaN(number));
    if (!Number.isNaN(number)) slider.value = number;
  };

  // The browser moves the handle as soon as a finger lands, before anyone can tell whether it came to scroll.
  let start = null;
  let direction = "";
  const follow = (type, listener) => slider.addEventListener(type, listener, { passive: true });
  follow("pointerdown", (event) => {
    start = event.pointerType === "mouse" ? null : event;
    direction = "";
  });
  follow("touchmove", ({ touches: [finger] }) => {
    if (!start || direction) return;
    const [across, down] = [finger.clientX - start.clientX, finger.clientY - start.clientY].map(Math.abs);
    if (Math.max(across, down) > 8) direction = across > down ? "across" : "down";
  });
  // The browser cancels the pointer once it begins to scroll.
  follow("pointercancel", () => (direction ||= "down"));
  for (const type of ["touchend", "touchcancel"]) {
    follow(type, () => (type === "touchend" && direction !== "down" ? fromSlider() : fromField()));
  }
  follow("keydown", () => (start = null));
  follow("input", () => (!start || direction === "across") && fromSlider());
  // A click on the hidden handle's own position changes nothing, yet is an answer.
  follow("click", fromSlider);
  field.addEventListener("input", fromField);
  fromField();
  box.hidden = false;
}

document.querySelectorAll(".slider").forEach(connectSlider);
