"""Sends simulated people through every cell, and then after each branch that none of them took."""

from collections.abc import Callable, Iterator
from itertools import combinations
from random import Random

from experiments.protocol.expressions import parse_expression
from experiments.protocol.flow import Group, Loop, Screen
from experiments.protocol.run import Run, Step
from experiments.protocol.schema import Protocol
from experiments.protocol.text import parse_text

from .findings import NEVER, Findings
from .routes import FAILED, Goal, Steering
from .walks import Walk, Walker, places, same_item, steer

# In screens, questions and names looked up. Counting work instead of time gives every machine the same report.
MAX_WORK = 120_000


def explore(protocol: Protocol, found: Findings) -> list[Walk]:
    explorer = Explorer(protocol)
    explorer.walk_cells(found)
    explorer.reach_questions(found)
    explorer.reach_screens(found)
    explorer.skip_piped_answers()
    explorer.meet_measures_twice()
    explorer.reach_endings()
    if explorer.is_spent:
        found.warning(("flow",), "The protocol has too many branches to try them all. Preview the ones that matter.")
    return explorer.walks


def answers_in(protocol: Protocol, name: str) -> list[str]:
    """The questions behind a name."""
    return [
        each
        for each in (protocol.scores[name].sources if name in protocol.scores else [name])
        if each in protocol.asked
    ]


class Explorer:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol, self.rng, self.work = protocol, Random(0), 0
        self.walks: list[Walk] = []
        self.reached: set[str] = set()
        self.reached_with_blanks: set[str] = set()
        self.asked: set[str] = set()
        self.cost = {name: self._cost(screen) for name, screen in protocol.screens.items()}

    def _cost(self, screen: Screen) -> int:
        conditions = [*self.protocol.placed[screen.name].conditions, *(each.when for each in screen.end_if)]
        conditions += screen.question_conditions
        expressions = [*map(parse_expression, conditions), *(p for t in screen.texts for p in parse_text(t).pipes)]
        cost = 1 + len(screen.parts) + len(screen.texts) // 20 + len(expressions)
        for reference in (each for expression in expressions for each in expression.references):
            loop = self.protocol.placed[str(reference.attribute)].loop if reference.name == FAILED else None
            cost += len(self.protocol.items[loop.name]) if loop else len(answers_in(self.protocol, reference.name))
        return cost

    @property
    def is_spent(self) -> bool:
        return self.work > MAX_WORK

    def _walk(self, run: Run, walker: Walker) -> Walk:
        self.walks.append(walk := Walk(run).take(walker))
        self.work += sum(self.cost[step.screen.name] for step in run.route) + len(self.protocol.placements) // 5
        shown = {each.screen for each in walk.submissions}
        self.reached |= shown
        self.asked.update(run.values)
        if walker.skips_optional:
            self.reached_with_blanks |= shown
        return walk

    def walk_cells(self, found: Findings) -> None:
        """Two people a cell. The second skips what is optional and gets each shuffled group the other way round."""
        protocol, cells = self.protocol, list(self.protocol.cells.values())
        self.rng.shuffle(cells)  # So that a design too large to finish is sampled evenly.
        shuffled = [p.node.name for p in protocol.placements if isinstance(p.node, Group) and p.node.shuffle]
        for number, factors in enumerate(cells):
            if self.is_spent:
                found.warning(
                    ("factors",),
                    f"The design is so large that only {number:,} of its {len(cells):,} cells were walked. "
                    "Preview some of the others, or split the study.",
                )
                break
            first = Run.start(protocol, factors, self.rng)
            self.work += sum(len(protocol.items[name]) for name, loop in protocol.loops.items() if loop.where)
            second = Run(protocol, factors, first.orders | {name: first.orders[name][::-1] for name in shuffled})
            for run in (first, second) if number == 0 or len(cells) <= 50 else (self.rng.choice([first, second]),):
                steering = Steering(run, len(run.route), self.rng)
                answers = steering.solve([]) or {}
                self.work += steering.work
                self._walk(run, Walker(self.rng, steered=answers, skips_optional=run is second))
        self.work = 0

    def _cells_for(self, screen: str) -> Iterator[str]:
        """Those that the screen's conditions on factors alone don't rule out."""
        run = Run(self.protocol)
        clauses = [
            each.conditions[0] for each in Steering(run, 0, self.rng).showing(Step(self.protocol.screens[screen]))
        ]
        fixed = self.protocol.factors.keys() | self.protocol.variables.keys()
        clauses = [c for c in clauses if all(each.name in fixed for each in parse_expression(c).references)]
        for cell, run.factors in self.protocol.cells.items():
            if all(map(run.holds, clauses)):
                yield cell
        self.work += len(self.protocol.cells) // 5

    def _attempts(self, screen: str) -> Iterator[tuple[Run, int]]:
        for cell in self._cells_for(screen):
            self.work += len(self.protocol.placements) // 5 + sum(map(len, self.protocol.items.values())) // 5
            for attempt in places(self.protocol, cell, screen, self.rng):
                if self.is_spent:
                    return
                yield attempt
            if self.is_spent:
                return

    def reach_screens(self, found: Findings) -> None:
        for name in self.protocol.screens:
            if name in self.reached_with_blanks:
                continue
            is_certain = self._reach(name)
            if name in self.reached or self.is_spent:
                continue
            placed = self.protocol.placed[name]
            needs = [*placed.conditions, *([placed.loop.where] if placed.loop and placed.loop.where else [])]
            why = f" It needs `{'` and `'.join(needs)}`." if needs else ""
            if "false" in needs:
                found.warning(name, "Nobody sees this screen, since its condition is `false`.")
            elif is_certain:
                remedy = "Correct the conditions or an earlier `end_if`, or remove the screen."
                found.error(name, f"Nobody can reach this screen.{why} {remedy}", NEVER)
            else:
                found.warning(name, f"No simulated person reached this screen.{why} Make sure that someone can.")

    def reach_questions(self, found: Findings) -> None:
        for name, asked in self.protocol.asked.items():
            if not (when := asked.question.when) or asked.question.is_derived or name in self.asked:
                continue
            is_ruled_out = self._leave(asked.screen.name, when)
            if name in self.asked or self.is_spent:
                continue
            if "false" in self.protocol.conditions_of(name):
                found.warning(asked.screen.name, f"Nobody is asked `{name}`, since its condition is `false`.", name)
            elif is_ruled_out:
                remedy = "Correct the conditions, or remove the question."
                found.error(asked.screen.name, f"Nobody can be asked `{name}`. It needs `{when}`. {remedy}", name)
            else:
                fault = f"No simulated person was asked `{name}`. It needs `{when}`."
                found.warning(asked.screen.name, f"{fault} Make sure that someone can be.", name)

    def _reach(self, screen: str) -> bool:
        """Whether every way there was ruled out."""
        is_certain, misses = True, 0
        for run, position in self._attempts(screen):
            answers, steering = steer(run, position, self.rng)
            self.work += steering.work + len(run.route) // 10
            if answers is not None:
                self._walk(run, Walker(self.rng, steered=answers, skips_optional=not misses))
            if answers is not None or not steering.is_certain:
                is_certain, misses = False, misses + 1
            if screen in self.reached_with_blanks or misses == 4:
                return False
        # Another person's order might put the answers before the screen, or the ways out after it.
        path = self.protocol.placed[screen].path
        shuffled = (p.path for p in self.protocol.placements if isinstance(p.node, Group) and p.node.shuffle)
        has_exits = any(each.end_if for each in self.protocol.screens.values())
        return is_certain and not (has_exits and any(path[: len(outer)] == outer for outer in shuffled))

    def _try(self, screen: str, goals: Callable[[Step], list[Goal]], past: bool = False, fails: bool = False) -> bool:
        """Walks someone to the screen under further goals, which may rest on its own answers if `past`.

        Says whether every way there was ruled out.
        """
        for run, position in self._attempts(screen):
            step = run.route[position]
            steering = Steering(run, position + past, self.rng)
            steering.before = run.route[:position]
            answers = steering.solve([*steering.showing(step), *goals(step)])
            self.work += steering.work + len(run.route) // 10
            if answers is not None:
                answers |= {(FAILED, screen): 1} if fails else {}
                self._walk(run, Walker(self.rng, steered=answers, skips_optional=True))
            if answers is not None or not steering.is_certain:
                return False
        return True

    def skip_piped_answers(self) -> None:
        """Looks for someone who meets a pipe without having met its question."""
        protocol = self.protocol
        for name, screen in protocol.screens.items():
            names = {reference.name for text in screen.texts for reference in parse_text(text).references}
            for source in sorted({protocol.asked[a].screen.name for each in names for a in answers_in(protocol, each)}):
                if not set(protocol.placed[source].conditions) <= set(protocol.placed[name].conditions):
                    self._try_after(name, source, shown=False)
            for answer in sorted({answer for each in names for answer in answers_in(protocol, each)}):
                if protocol.asked[answer].question.when:
                    self._try_without(name, answer)

    def _try_without(self, screen: str, answer: str) -> None:
        asked = self.protocol.asked[answer]
        source, conditions = asked.screen.name, self.protocol.conditions_of(answer)
        self._try(screen, lambda step: [Goal.at(same_item(step, self.protocol, source), conditions, wanted=False)])

    def meet_measures_twice(self) -> None:
        """Looks for someone who takes two branches that supply the same measure."""
        protocol = self.protocol
        for suppliers in (names for names in protocol.measures.values() if len(names) > 1):
            asking = {protocol.asked[each].screen.name for name in suppliers for each in answers_in(protocol, name)}
            branches = [name for name in protocol.screens if name in asking and protocol.placed[name].conditions]
            for earlier, later in combinations(branches, 2):
                if not self.is_spent:
                    self._try_after(later, earlier, shown=True)

    def _try_after(self, screen: str, source: str, shown: bool) -> None:
        conditions = self.protocol.placed[source].conditions
        self._try(screen, lambda step: [Goal.at(same_item(step, self.protocol, source), conditions, wanted=shown)])

    def reach_endings(self) -> None:
        for name, screen in self.protocol.screens.items():
            if screen.check and screen.check.ending:
                self._try(name, lambda step: [], fails=True)
            for way_out in screen.end_if:
                self._leave(name, way_out.when)
        last = [node for node in self.protocol.flow if not isinstance(node, Loop | Group) and not node.when][-1:]
        for screen in [self.protocol.debrief.screen] if self.protocol.debrief else last:
            for ending in self.protocol.endings.values():
                if ending.when:
                    self._leave(screen.name, ending.when)

    def _leave(self, screen: str, condition: str) -> bool:
        return self._try(screen, lambda step: [Goal.at(step, (condition,))], past=True)
