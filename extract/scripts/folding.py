"""Constant folding: what a script would write and where it would go, found without running it.

Every statement is visited once, in order. Both sides of a condition count, a loop counts once,
and a function's body counts whether or not it is called, with its parameters unknown.
"""

import html
import re
from collections import ChainMap, deque
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from poesia.extract.scripts.syntax import Node, statements_in
from poesia.extract.scripts.values import (
    CONVERTERS,
    GAP,
    Name,
    Value,
    call_method,
    from_char_codes,
    text_of,
)

type Scope = ChainMap[str, Value]

MAX_STRING = 64_000
# For each character of the script:
GROWTH = 50  # characters and items, over all the values that are made
EVAL_GROWTH = 2  # characters given to `eval` and the like
WINDOWS = {"", "window", "self", "top", "parent", "globalThis", "document"}
UNSEEN = "<unseen>"  # an element whose text is code
EVALUATORS = {"eval", "Function", "setTimeout", "setInterval"}
FUNCTIONS = {"FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression"}
PLAIN_PATTERN = re.compile(r"[^\\^$.*+?()\[\]{}|]+")


class Effects(NamedTuple):
    stream: str  # from document.write, where a tag may span several calls
    fragments: tuple[str, ...]  # markup put into elements
    destinations: tuple[str, ...]
    decoded: bool  # whether any string was unescaped or put together from numbers


@lru_cache(maxsize=128)  # a site repeats its scripts on every page
def effects_of(code: str) -> Effects:
    folder = _Folder(len(code))
    folder.read(code)
    return Effects(
        "".join(folder.stream)[:MAX_STRING],
        tuple(dict.fromkeys(folder.fragments)),
        tuple(dict.fromkeys(folder.destinations)),
        folder.decoded,
    )


class _Folder:
    def __init__(self, length: int) -> None:
        self.stream: list[str] = []
        self.fragments: list[str] = []
        self.destinations: list[str] = []
        self.decoded = False
        self._functions: deque[tuple[Node, Scope]] = deque()
        self._room = length * GROWTH
        self._evaluable = length * EVAL_GROWTH

    def read(self, code: str) -> None:
        self._run(statements_in(code), ChainMap())
        while self._functions:  # last, since they may use variables that are set further down
            function, scope = self._functions.popleft()
            self._run([function.body], scope.new_child(dict.fromkeys(_names_in(function.params))))

    def _run(self, statements: list[Node], scope: Scope) -> None:
        for statement in statements:
            with suppress(RecursionError):
                self._fold(statement, scope)

    def _fold(self, node: Node, scope: Scope) -> Value:
        match node.type:
            case "Literal":
                return _literal(node)
            case "Identifier":
                return scope.get(node.name, Name("", node.name))
            case "TemplateLiteral":
                values = [*(self._fold(part, scope) for part in node.expressions), ""]
                pairs = zip(node.quasis, values, strict=False)
                return self._join([part for text, value in pairs for part in (text.value.cooked, value)])
            case "ArrayExpression":
                return self._items(node.elements, scope)
            case "BinaryExpression" if node.operator == "+":
                return self._sum(node, scope)
            case "LogicalExpression" | "ConditionalExpression":
                sides = [self._fold(child, scope) for child in _children(node)][-2:]
                return next((side for side in sides if side and isinstance(side, str)), None)
            case "MemberExpression":
                return _member(self._fold(node.object, scope), self._key(node, scope))
            case "VariableDeclarator" if node.id.name:
                scope[node.id.name] = node.init and self._fold(node.init, scope)
            case "AssignmentExpression":
                return self._assign(node, scope)
            case "CallExpression" | "NewExpression":
                return self._call(node, scope)
            case "UpdateExpression" if node.argument.name:
                scope[node.argument.name] = None
            case kind if kind in FUNCTIONS:
                self._functions.append((node, scope))
            case _:
                for child in _children(node):
                    self._fold(child, scope)
        return None

    def _key(self, member: Node, scope: Scope) -> Value:
        return self._fold(member.property, scope) if member.computed else str(member.property.name)

    def _items(self, nodes: list[Node], scope: Scope) -> list[Value]:
        items: list[Value] = []
        for node in nodes:
            if node and node.type == "SpreadElement":
                spread = self._charged(self._fold(node.argument, scope))
                items += spread if isinstance(spread, list) else [None]
            else:
                items.append(node and self._fold(node, scope))
        return items

    def _sum(self, node: Node, scope: Scope) -> Value:
        """Without recursion: a disguised string is often hundreds of pieces."""
        terms = []
        while node.type == "BinaryExpression" and node.operator == "+":
            terms.append(node.right)
            node = node.left
        return self._add([self._fold(term, scope) for term in (node, *reversed(terms))])

    def _add(self, values: list[Value]) -> Value:
        if any(isinstance(value, str) for value in values):
            return self._join(values)
        numbers = [value for value in values if isinstance(value, float)]
        return sum(numbers) if len(numbers) == len(values) else None

    def _join(self, values: list[Value]) -> Value:
        # Copying is cheap, and `text += piece` copies the text every time.
        return self._charged(call_method(values, "join", [""], MAX_STRING), discount=8)

    def _charged(self, value: Value, discount: int = 1) -> Value:
        """A value that there is no more room for is unknown."""
        size = len(value) // discount if isinstance(value, str | list) else 0
        if size > self._room:
            return None
        self._room -= size
        return value

    def _assign(self, node: Node, scope: Scope) -> Value:
        target, value = self._fold(node.left, scope), self._fold(node.right, scope)
        if node.operator not in ("=", "+="):
            value = None
        if node.left.type == "Identifier" and target != Name("", "location"):
            scope[node.left.name] = value if node.operator == "=" else self._add([target, value])
        elif isinstance(target, Name) and target.owner != UNSEEN and isinstance(value, str):
            if target.name in ("innerHTML", "outerHTML"):
                self.fragments.append(value)
            elif target.name in ("innerText", "textContent") and self._charged(value):
                self.fragments.append(html.escape(value))
            elif target == Name("location", "href") or (
                target.name == "location" and target.owner in WINDOWS
            ):
                self.destinations.append(value)
        return value

    def _call(self, node: Node, scope: Scope) -> Value:
        if node.callee.type != "MemberExpression":
            return self._apply(self._fold(node.callee, scope), self._items(node.arguments, scope), scope)
        owner, method = self._fold(node.callee.object, scope), self._key(node.callee, scope)
        arguments = self._items(node.arguments, scope)
        match owner, method, arguments:
            case Name(), "apply", [_, list(items)]:
                return self._apply(owner, items, scope) if self._charged(items) else None
            case Name(), "call", [_, *items]:
                return self._apply(owner, items, scope)
            case str(), "replace", [_, new] if regex := node.arguments[0].regex:
                if not PLAIN_PATTERN.fullmatch(regex.pattern):
                    return None
                method, arguments = "replaceAll" if "g" in regex.flags else "replace", [regex.pattern, new]
        if isinstance(owner, str | list):
            return self._charged(call_method(self._charged(owner), text_of(method), arguments, MAX_STRING))
        return self._apply(_member(owner, method), arguments, scope)

    def _apply(self, function: Value, arguments: list[Value], scope: Scope) -> Value:
        match function, arguments:
            case Name(_, "fromCharCode" | "fromCodePoint"), _:
                self.decoded |= len(arguments) > 3
                return from_char_codes(arguments)
            case Name(_, name), [str(text)] if name in CONVERTERS and self._charged(text) is not None:
                converted = CONVERTERS[name](text)
                self.decoded |= converted not in (text, GAP)
                return self._charged(converted)
            case Name(_, name), [str(code), *_] if name in EVALUATORS and len(code) <= self._evaluable:
                self._evaluable -= len(code)
                self._run(statements_in(code.replace(GAP, "_")), scope)
            case Name(_, "createElement"), ["script" | "style"]:
                return Name("", UNSEEN)
            case Name("", "Array"), [_, _, *_]:
                return arguments
            case Name("document", "write" | "writeln" as name), _:
                line = self._join([*arguments, "\n" if name == "writeln" else ""])
                self.stream.append(text_of(self._charged(line)))
            case (Name(_, "insertAdjacentHTML"), [_, str(markup)]) | (Name(_, "html"), [str(markup)]):
                self.fragments.append(markup)
            case Name("location", "assign" | "replace"), [str(address)]:
                self.destinations.append(address)
            case Name(owner, "open"), [str(address), *_] if owner in WINDOWS:
                self.destinations.append(address)
        return None


def _literal(node: Node) -> Value:
    if isinstance(node.value, str):
        return node.value
    return float(node.value) if type(node.value) in (int, float) and abs(node.value) < 2**53 else None


def _member(owner: Value, key: Value) -> Value:
    if isinstance(owner, str | list) and isinstance(key, float):
        return owner[int(key)] if 0 <= key < len(owner) else None
    return Name(owner.name if isinstance(owner, Name) else GAP, key) if isinstance(key, str) else None


def _children(node: Node) -> list[Node]:
    fields = (field if isinstance(field, list) else [field] for field in vars(node).values())
    return [child for field in fields for child in field if getattr(child, "type", None)]


def _names_in(patterns: list[Node]) -> list[str]:
    return [name for node in patterns for name in ([node.name] if node.name else _names_in(_children(node)))]
