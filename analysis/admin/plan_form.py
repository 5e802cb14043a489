"""The form for settings and effects, on the Plan tab and wherever else people are simulated."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from django import forms

from analysis.power.settings import Setting
from experiments.errors import CredenceError
from experiments.protocol.typed_effects import split_effects

ASSUMED = "assume_"  # Keeps the effect alpha apart from the significance level.
OTHER_EFFECTS = "other_effects"


class PlanForm(forms.Form):
    """Shows the fields named in `first`, and those of each outcome, and folds the rest away."""

    def __init__(
        self,
        data: Any,
        declared: Sequence[Setting],
        first: Sequence[str],
        effects: Sequence[Setting] = (),
        earlier: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(data)
        self.first, self.readers, earlier = first, dict[str, Callable[[str], Any]](), earlier or {}
        self.earlier, self.effects = earlier, {ASSUMED + quote(each.name): each for each in effects}
        for name, each in self.effects.items():
            self.add(name, each, earlier.get("effects", {}).get(each.name, each.default))
        for each in declared:
            self.add(each.name, each, earlier.get(each.name, each.default))

    def add(self, name: str, setting: Setting, value: Any) -> None:
        options: dict[str, Any] = {"label": setting.label, "help_text": setting.help, "required": False}
        if setting.choices:
            choices = [(each, each.replace("_", " ").capitalize()) for each in setting.choices]
            self.fields[name] = forms.ChoiceField(choices=choices, initial=value, **options)
        else:
            # A phone's number pad has no minus sign.
            widget = forms.TextInput({"inputmode": "decimal"} if setting.low >= 0 else {})
            self.fields[name] = forms.CharField(
                initial="" if value is None else f"{value:.10g}", widget=widget, **options
            )
        self.readers[name] = partial(setting.read, called=setting.label)

    def add_numbers(self, name: str, label: str, help: str, read: Callable[[str], list[int]]) -> None:
        shown = " ".join(map(str, self.earlier.get(name, ())))
        self.fields[name] = forms.CharField(label=label, help_text=help, required=False, initial=shown)
        self.readers[name] = read

    def add_other_effects(self) -> None:
        """A design allows more effects than a form could list."""
        earlier = self.earlier.get("effects", {}).items()
        others = [f"{name}={value}" for name, value in earlier if ASSUMED + quote(name) not in self.effects]
        self.fields[OTHER_EFFECTS] = forms.CharField(
            help_text="One per line, written as in the manual, such as rating.age=0.3.",
            required=False,
            initial="\n".join(others),
            max_length=10_000,
            widget=forms.Textarea({"rows": 2}),
        )
        self.readers[OTHER_EFFECTS] = lambda text: split_effects(text.splitlines())

    def clean(self) -> dict[str, Any]:
        """As the planning functions take it."""
        given: dict[str, Any] = {}
        for name, typed in list(self.cleaned_data.items()):
            into = given.setdefault("effects", {}) if name.startswith(ASSUMED) else given
            try:
                into[unquote(name.removeprefix(ASSUMED))] = self.readers[name](typed)
            except CredenceError as error:
                self.add_error(name, str(error))
        effects = {name: value for name, value in given.pop("effects", {}).items() if value is not None}
        others = given.pop(OTHER_EFFECTS, {})
        if twice := [name for name in others if name in effects]:
            self.add_error(OTHER_EFFECTS, f"{twice[0]} has a box of its own. Set it there.")
        return given | {"effects": effects | others} if effects or others else given

    def attempt(self, action: Callable[[dict[str, Any]], Any]) -> Any:
        """The action's result. A refusal is shown on the form, which keeps what was typed."""
        try:
            return action(self.cleaned_data) if self.is_valid() else None
        except CredenceError as error:
            self.add_error(None, str(error))
            return None

    @property
    def parts(self) -> tuple[list[forms.BoundField], list[forms.BoundField]]:
        apart = {*self.first, *(name for name, each in self.effects.items() if each.group)}
        return [self[name] for name in self.first], [field for field in self if field.name not in apart]

    @property
    def outcomes(self) -> dict[str, tuple[list[forms.BoundField], list[forms.BoundField]]]:
        """Each outcome's effects, and its further settings."""
        found: dict[str, tuple[list[forms.BoundField], list[forms.BoundField]]] = {}
        for name, each in self.effects.items():
            if each.group:
                found.setdefault(each.group, ([], []))[each.advanced].append(self[name])
        return found
