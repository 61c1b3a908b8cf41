"""Random well-typed programs over the whole language, as text, so that they owe nothing to the builder.

`@f` maps a scalar, two vectors and a small integer to a scalar. Its values stay moderate, and its loops end.
"""

import random
from collections import Counter
from contextlib import contextmanager

REAL, VECTOR, DYNAMIC, INT, BOOL = "!real", "!vector", "!dynamic", "!int", "!bool"
INNER, PAIR, LIST, TREE, BOX, FUNCTION = "!inner", "!pair", "!list", "!tree", "!box", "!function"
CELL, PAIR_CELL = "!graph.ref<!real>", "!graph.ref<!pair>"
CONTENT = {CELL: REAL, PAIR_CELL: PAIR}
STATEFUL = FUNCTION, BOX, CELL, PAIR_CELL
INPUTS = REAL, VECTOR, DYNAMIC, INT

PRELUDE = """
!real = tensor<f64>
!vector = tensor<3xf64>
!dynamic = tensor<?xf64>
!int = tensor<i64>
!bool = tensor<i1>
!inner = tuple<!vector, !int>
!pair = tuple<!real, !inner>
!list = !graph.adt<@List>
!tree = !graph.adt<@Tree>
!box = !graph.adt<@Box>
!function = (!real) -> !real
graph.data @List { Nil(), Cons(!real, !list) }
graph.data @Tree { Empty(), Leaf(!pair), Node(!tree, !dynamic, !tree) }
graph.data @Box { Holds(!function, !real) }
"""
FIELDS = {
    LIST: {"Nil": (), "Cons": (REAL, LIST)},
    TREE: {"Empty": (), "Leaf": (PAIR,), "Node": (TREE, DYNAMIC, TREE)},
    BOX: {"Holds": (FUNCTION, REAL)},
    PAIR: {"": (REAL, INNER)},
    INNER: {"": (VECTOR, INT)},
}
FLOATS = REAL, VECTOR, DYNAMIC
DIFFERENTIABLE = (*FLOATS, PAIR, LIST, TREE)
ANY = (*DIFFERENTIABLE, FUNCTION, CELL)
RULES = {}
FEATURED = 3


def rule(*types, weight=1, needs=None):
    """Registers a way to make a value of these types. It may need "state" or "derivatives" to be allowed."""

    def register(method):
        RULES[method.__name__] = method, types, weight, needs
        return method

    return register


def joined(items):
    return ", ".join(items)


class Program:
    """Every value is a pair of its name and its type."""

    def __init__(self, seed, size=30, derivatives=True):
        self.random, self.fuel = random.Random(seed), size
        self.allowed = {None, "state", "derivatives"} if derivatives else {None, "state"}
        self.constructs, self.names = Counter(), 0
        self.functions, self.lines, self.scope, self.depth = [], [], [], 0

        def body(*_):
            # Consecutive seeds feature each rule in turn, so that a few programs hold them all.
            names = [name for name, (*_, needs) in RULES.items() if needs in self.allowed]
            total = self.constant(0.0, REAL)
            for i in range(FEATURED):
                name, self.fuel = names[(seed + i * -(-len(names) // FEATURED)) % len(names)], size // FEATURED
                value = self.apply_rule(name, self.random.choice(RULES[name][1]))
                total = self.op("add", [total, self.to_real(value)], REAL)
            return [self.to_real(total)]

        self.function("f", INPUTS, [REAL], body, public=True)
        self.text = PRELUDE + "\n".join(self.functions)

    # Text

    def fresh(self, type):
        self.names += 1
        return f"%v{self.names}", type

    def define(self, text, *types):
        results = [self.fresh(type) for type in types]
        self.lines.append(f"{joined(name for name, _ in results)} = {text}" if results else text)
        self.scope += results
        return results

    def op(self, name, operands, type, attributes=""):
        signature = f"({joined(t for _, t in operands)}) -> ({type or ''})"
        text = f"{name if '.' in name else 'graph.' + name} {joined(n for n, _ in operands)} {attributes} : {signature}"
        return self.define(text, type)[0] if type else self.define(text)

    def invoke(self, head, arguments, types, attributes=""):
        signature = f"({joined(t for _, t in arguments)}) -> ({joined(types)})"
        return self.define(f"{head}({joined(n for n, _ in arguments)}) {attributes} : {signature}", *types)

    def constant(self, value, type):
        return self.define(f"graph.constant dense<{value}> : {type}", type)[0]

    def region(self, types, body, end="graph.yield"):
        """The arguments, their declaration, and the text of the region in which `body` works on them."""
        arguments = [self.fresh(type) for type in types]
        outer, self.lines, self.scope = (self.lines, self.scope), [], self.scope + arguments
        results = body(*arguments)
        self.lines.append(f"{end} {joined(n for n, _ in results)} : {joined(t for _, t in results)}")
        text = "{\n" + "\n".join(self.lines) + "\n}"
        self.lines, self.scope = outer
        return arguments, f"({joined(f'{n}: {t}' for n, t in arguments)})", text

    def function(self, name, takes, gives, body, public=False):
        outer, self.scope = self.scope, []
        _, declaration, text = self.region(takes, body, "func.return")
        self.scope = outer
        self.functions.append(
            f"func.func {'' if public else 'private '}@{name}{declaration} -> ({joined(gives)}) {text}"
        )

    def lambda_(self, takes, gives, body):
        _, declaration, text = self.region(takes, body)
        type = FUNCTION if [*takes, *gives] == [REAL, REAL] else None
        (closure,) = self.define(f"graph.lambda {declaration} -> ({joined(gives)}) {text}", type)
        return closure

    def branch(self, condition, type, then, otherwise):
        arms = [self.region((), lambda arm=arm: [arm()])[2] for arm in (then, otherwise)]
        return self.define(f"graph.if {condition[0]} -> ({type}) {arms[0]} else {arms[1]}", type)[0]

    def cases(self, value, type, arms):
        """`arms` maps constructors to functions of their fields."""
        text = f"graph.match {value[0]} : {value[1]} -> ({type})"
        for name, arm in arms.items():
            _, declaration, body = self.region(FIELDS[value[1]].get(name, ()), lambda *x, arm=arm: [arm(*x)])
            text += f"\ncase {name}{'' if name == '_' else declaration} {body}"
        return self.define(text, type)[0]

    @contextmanager
    def without(self, *forbidden):
        allowed, scope = self.allowed, self.scope
        self.allowed = allowed - set(forbidden)
        self.scope = [value for value in scope if "state" in self.allowed or value[1] not in STATEFUL]
        count = len(self.scope)
        yield
        self.allowed, self.scope = allowed, scope + self.scope[count:]

    # Choices

    def some_type(self, types=ANY):
        return self.random.choice([type for type in types if "state" in self.allowed or type not in STATEFUL])

    def make(self, type):
        if self.fuel <= 0 or self.random.random() < (self.depth - 1) / 4:
            return self.leaf(type)
        choices = {name: w for name, (_, types, w, needs) in RULES.items() if type in types and needs in self.allowed}
        weights = [weight / (1 + self.constructs[name]) for name, weight in choices.items()]
        return self.apply_rule(self.random.choices(list(choices), weights)[0], type)

    def apply_rule(self, name, type):
        self.constructs[name] += 1
        self.fuel, self.depth = self.fuel - 1, self.depth + 1
        value = RULES[name][0](self, type)
        self.depth -= 1
        return value

    def leaf(self, type):
        if found := [value for value in self.scope if value[1] == type]:
            return self.random.choice(found)
        if type == BOOL:
            return self.op("less", [self.leaf(REAL), self.constant(0.1, REAL)], BOOL)
        fuel, self.fuel = self.fuel, 0
        value = (self.closure if type == FUNCTION else self.cell if type in CONTENT else self.construct)(type)
        self.fuel = fuel
        return value

    def to_real(self, value):
        """A scalar that depends on the value."""
        type = value[1]
        if type in FLOATS:
            return self.op("sin", [value if type == REAL else self.op("sum", [value], REAL)], REAL)
        if type in (INT, BOOL):
            return self.op("multiply", [self.op("cast_like", [value, x := self.leaf(REAL)], REAL), x], REAL)
        if type == INNER:
            return self.to_real(self.op("tuple_get", [value], VECTOR, "{index = 0}"))
        if type == FUNCTION:
            return self.invoke(f"graph.apply {value[0]}", [self.leaf(REAL)], [REAL])[0]
        if type in CONTENT:
            return self.to_real(self.op("ref_read", [value], CONTENT[type]))
        if type == PAIR:
            vector = self.to_real(self.op("tuple_get", [value], INNER, "{index = 1}"))
            return self.op("multiply", [vector, self.op("tuple_get", [value], REAL, "{index = 0}")], REAL)
        name = f"fold_{type[1:]}"
        if not any(f"@{name}(" in text.split("\n")[0] for text in self.functions):
            self.constructs["structural recursion"] += 1

            def part(field):
                return (
                    self.invoke(f"func.call @{name}", [field], [REAL])[0] if field[1] == type else self.to_real(field)
                )

            def arm(*fields):
                total = self.constant(0.5, REAL)
                for field in fields:
                    total = self.op("tanh", [self.op("add", [total, part(field)], REAL)], REAL)
                return total

            self.function(name, [type], [REAL], lambda x: [self.cases(x, REAL, dict.fromkeys(FIELDS[type], arm))])
        return self.invoke(f"func.call @{name}", [value], [REAL])[0]

    def mixed(self, value, type=None):
        """A value of the type, by default the same, that depends on this one."""
        type = type or value[1]
        if type in FLOATS:
            factor = self.op("cos", [value], type) if value[1] == type else self.to_real(value)
            return self.op("multiply", [factor, self.op("tanh", [self.make(type)], type)], type)
        if type == LIST:
            tail = value if value[1] == LIST else self.make(LIST)
            return self.invoke("graph.construct @List::@Cons", [self.make(REAL), tail], [LIST])[0]
        if type == PAIR:
            return self.op("tuple", [self.mixed(value, REAL), self.make(INNER)], PAIR)
        if type == FUNCTION and value[1] == FUNCTION:
            with self.without("derivatives"):
                return self.lambda_(
                    [REAL], [REAL], lambda x: self.invoke(f"graph.apply {value[0]}", [self.mixed(x)], [REAL])
                )
        return self.make(type)

    def counter(self, i, name="add"):
        """The next count, kept out of scope: every integer there is between 0 and 2."""
        one = self.constant(1, INT)
        result = self.op(name, [i, one], INT)
        self.scope.remove(result)
        return result

    # Tensors

    @rule(*FLOATS, weight=3)
    def arithmetic(self, type):
        name = self.random.choice(["add", "subtract", "multiply"])
        return self.op(
            name, [self.make(type), self.op("sin", [x := self.make(self.some_type([type, REAL]))], x[1])], type
        )

    @rule(*FLOATS)
    def kink(self, type):
        x = self.op(self.random.choice(["maximum", "minimum"]), [self.make(type), self.make(REAL)], type)
        return self.op("abs", [x], type)

    @rule(*FLOATS)
    def power(self, type):
        base = self.op("exp", [self.op("tanh", [self.make(type)], type)], type)
        return self.op("power", [base, self.op("sin", [self.make(REAL)], REAL)], type)

    @rule(REAL, weight=8)
    def consume(self, type):
        return self.to_real(self.make(self.some_type(ANY[1:])))

    @rule(REAL)
    def read_element(self, type):
        return self.op("getitem", [self.make(self.some_type([VECTOR, DYNAMIC])), self.make(INT)], REAL)

    @rule(VECTOR, DYNAMIC, weight=2)
    def write_element(self, type):
        return self.op("setitem", [self.make(type), self.make(REAL), self.make(INT)], type)

    @rule(VECTOR, weight=2)
    def concatenate_and_split(self, type):
        both = self.op("concatenate", [self.make(VECTOR), self.make(DYNAMIC)], "tensor<?xf64>", "{axis = 0}")
        parts = "tensor<1xf64>", VECTOR, "tensor<?xf64>"
        text = f"graph.split {both[0]} {{sizes = [1, 3, -1]}} : ({both[1]}) -> ({joined(parts)})"
        return self.define(text, *parts)[1]

    @rule(DYNAMIC, weight=2)
    def dynamic_shape(self, type):
        shape = self.op("shape_of", [self.make(DYNAMIC)], "tensor<1xi64>")
        return self.op("dyn_broadcast_to", [self.make(REAL), shape], DYNAMIC)

    @rule(INT)
    def integer(self, type):
        if self.random.random() < 0.5:
            return self.constant(self.random.randrange(3), INT)
        return self.op("tuple_get", [self.make(INNER)], INT, "{index = 1}") if self.fuel % 2 else self.leaf(INT)

    @rule(BOOL)
    def comparison(self, type):
        if self.random.random() < 0.3:
            return self.op("less", [self.make(INT), self.make(INT)], BOOL)
        frozen = self.op("autodiff.stop_gradient", [self.make(REAL)], REAL)
        self.scope.remove(frozen)  # finite differences see through it
        return self.op("less", [frozen, self.constant(round(self.random.uniform(-0.5, 0.9), 3), REAL)], BOOL)

    # Data, closures and references

    @rule(*FIELDS, weight=6)
    def construct(self, type):
        names = [name for name, fields in FIELDS[type].items() if self.fuel > 0 or type not in fields]
        name = self.random.choice([*names, *names[1:] * 3] if type == TREE else names[-1:])
        fields = [self.make(field) for field in FIELDS[type][name]]
        if not name:
            return self.op("tuple", fields, type)
        return self.invoke(f"graph.construct @{type[1:].title()}::@{name}", fields, [type])[0]

    @rule(*DIFFERENTIABLE, FUNCTION)
    def match(self, type):
        value = self.make(self.some_type([LIST, TREE, BOX]))
        names = self.random.sample(list(FIELDS[value[1]]), len(FIELDS[value[1]]))
        if value[1] == TREE and self.random.random() < 0.7:
            self.constructs["wildcard"] += 1
            names[1:] = ["_"]

        def arm(*fields):
            return self.mixed(fields[0], type) if fields else self.make(type)

        return self.cases(value, type, dict.fromkeys(names, arm))

    @rule(FUNCTION, weight=6, needs="state")
    def closure(self, type):
        cell = self.random.random() < 0.5 and self.leaf(CELL)

        def body(x):
            if cell:
                self.constructs["closure that writes"] += 1
                self.op("ref_write", [cell, self.op("add", [self.to_real(cell), self.mixed(x)], REAL)], None)
                x = self.to_real(cell)
            return [self.mixed(x)]

        with self.without("derivatives"):  # or the function that applies closures would hold its own derivative
            return self.lambda_([REAL], [REAL], body)

    @rule(FUNCTION, needs="state")
    def named_function(self, type):
        name = self.fresh(None)[0][1:]
        self.function(name, [REAL], [REAL], lambda x: [self.op("sin", [x], REAL)])
        return self.define(f"graph.function @{name} : {FUNCTION}", FUNCTION)[0]

    @rule(*CONTENT, weight=3, needs="state")
    def cell(self, type):
        return self.op("ref_create", [self.make(CONTENT[type])], type)

    @rule(REAL, PAIR, weight=3, needs="state")
    def mutation(self, type):
        cell = self.make(CELL if type == REAL else PAIR_CELL)
        self.op("ref_write", [cell, self.mixed(self.op("ref_read", [cell], type))], None)
        self.make(REAL)
        return self.op("ref_read", [self.leaf(cell[1])], type)

    # Control flow

    @rule(*ANY, weight=2)
    def conditional(self, type):
        return self.branch(self.make(BOOL), type, lambda: self.make(type), lambda: self.make(type))

    def loop(self, head, body, types, row):
        """Gives the last carried value, or something of what the loop stacks if it has a `row`."""
        if not row:
            return self.define(f"{head} {body}", *types)[-1]
        stack = {REAL: DYNAMIC, VECTOR: "tensor<?x3xf64>", DYNAMIC: "tensor<?x?xf64>"}[row]
        rows = self.define(f"{head} -> {stack} {body}", *types, stack)[-1]
        return self.op("sum", [self.op("sin", [rows], stack)], REAL)

    def rows(self, type):
        return [self.some_type([REAL, VECTOR, DYNAMIC])] if type == REAL and self.random.random() < 0.5 else []

    @rule(*ANY)
    def while_loop(self, type):
        """It runs until a float that depends on the data has grown past 1."""
        start, first = self.op("abs", [self.op("sin", [self.make(REAL)], REAL)], REAL), self.make(type)
        rows = self.rows(type)

        def step(time, x):
            later = self.op("add", [time, self.constant(0.37, REAL)], REAL)
            return [later, self.mixed(x), *(self.mixed(x, row) for row in rows)]

        def test(time, _):
            return [self.op("less", [time, self.constant(1.05, REAL)], BOOL)]

        (time, x), _, condition = self.region([REAL, type], test)
        _, declaration, body = self.region([REAL, type], step)
        head = f"graph.while ({time[0]} = {start[0]}, {x[0]} = {first[0]}) : ({REAL}, {type})"
        return self.loop(head, f"{condition} do {declaration} {body}", [REAL, type], "".join(rows))

    @rule(*ANY)
    def for_loop(self, type):
        start, stop, first = self.constant(0, INT), self.counter(self.make(INT)), self.make(type)
        rows = self.rows(type)
        (i, x), _, body = self.region([INT, type], lambda i, x: [self.mixed(x), *(self.mixed(x, row) for row in rows)])
        head = f"graph.for {i[0]} = {start[0]} to {stop[0]} ({x[0]} = {first[0]}) : ({type})"
        return self.loop(head, body, [type], "".join(rows))

    @rule(VECTOR, DYNAMIC, weight=3)
    def scan(self, type):
        first, xs, row = self.make(self.some_type([REAL, PAIR])), self.make(type), self.some_type([REAL, DYNAMIC])
        stack = type if row == REAL else f"tensor<{3 if type == VECTOR else '?'}x?xf64>"
        _, declaration, body = self.region([first[1], REAL], lambda c, x: [self.mixed(x, c[1]), self.mixed(c, row)])
        attributes = f"{{carried = 1, reverse = {self.random.choice(['true', 'false'])}}}"
        signature = f"({first[1]}, {type}) -> ({first[1]}, {stack})"
        text = f"graph.scan {first[0]}, {xs[0]} {attributes} : {signature} do {declaration} {body}"
        ys = self.define(text, first[1], stack)[1]
        return ys if row == REAL else self.op("mean", [ys], type, "{axis = [1]}")

    @rule(*ANY)
    def call(self, type):
        name, extra = self.fresh(None)[0][1:], self.some_type()
        self.function(name, [*INPUTS, extra], [type], lambda *arguments: [self.mixed(arguments[-1], type)])
        return self.invoke(f"func.call @{name}", [*map(self.leaf, INPUTS), self.make(extra)], [type])[0]

    @rule(*DIFFERENTIABLE, FUNCTION, weight=2)
    def recursion(self, type):
        """One function, or two that call each other, which count their integer down."""
        names = [self.fresh(None)[0][1:] for _ in range(self.random.choice([1, 1, 2]))]
        tail = self.random.random() < 0.5
        self.constructs["mutual recursion" if names[1:] else "tail recursion" if tail else "plain recursion"] += 1

        def body(callee, *arguments):
            *floats, n, x = arguments

            def again():
                passed = [*floats, self.counter(n, "subtract"), self.mixed(x) if tail else x]
                (result,) = self.invoke(f"func.call @{callee}", passed, [type])
                return result if tail else self.mixed(result)

            return [self.branch(self.op("less", [self.constant(0, INT), n], BOOL), type, again, lambda: x)]

        for name, callee in zip(names, names[::-1]):
            with self.without("derivatives"):
                self.function(name, [*INPUTS, type], [type], lambda *arguments, callee=callee: body(callee, *arguments))
        return self.invoke(
            f"func.call @{names[0]}", [*map(self.leaf, FLOATS), self.make(INT), self.make(type)], [type]
        )[0]

    # Transforms

    @rule(*FLOATS, PAIR)
    def checkpoint(self, type):
        x = self.make(self.some_type([*FLOATS, PAIR]))
        with self.without("state", "derivatives"):
            closure = self.lambda_([x[1]], [type], lambda x: [self.mixed(x, type)])
        return self.invoke(f"autodiff.checkpoint {closure[0]}", [x], [type])[0]

    @rule(*FLOATS)
    def custom_rule(self, type):
        x = self.make(type)
        closures = [
            self.lambda_([type], [type], lambda x: [self.op("sin", [x], type)]),
            self.lambda_([type], [type, type], lambda x: [self.op("sin", [x], type), self.op("cos", [x], type)]),
            self.lambda_([type, type], [type], lambda slope, g: [self.op("multiply", [slope, g], type)]),
        ]
        return self.invoke(f"autodiff.custom_vjp {joined(name for name, _ in closures)}", [x], [type])[0]

    @rule(*DIFFERENTIABLE, needs="derivatives")
    def grad(self, type):
        x = self.make(type)
        with self.without("derivatives"):
            closure = self.lambda_([type], [REAL], lambda x: [self.mixed(x, REAL)])
        self.scope.remove(closure)
        return self.invoke(f"autodiff.grad {closure[0]}", [x], [REAL, type])[1]

    @rule(*FLOATS, PAIR, needs="derivatives")
    def vjp(self, type):
        x, result = self.make(type), self.some_type([*FLOATS, PAIR])
        with self.without("derivatives"):
            closure = self.lambda_([type], [result], lambda x: [self.mixed(x, result)])
        y, pullback = self.invoke(f"autodiff.vjp {closure[0]}", [x], [result, f"({result}) -> {type}"])
        return self.invoke(f"graph.apply {pullback[0]}", [self.mixed(y)], [type])[0]

    @rule(VECTOR, DYNAMIC, needs="derivatives")
    def vmap(self, type):
        xs = self.make(type)
        with self.without("state", "derivatives"):
            scope, self.scope = self.scope, [value for value in self.scope if value[1] in FLOATS]
            closure = self.lambda_(
                [REAL], [REAL], lambda x: [self.op("multiply", [x, self.to_real(self.leaf(VECTOR))], REAL)]
            )
            self.scope = scope
        return self.invoke(f"autodiff.vmap {closure[0]}", [xs], [type])[0]
