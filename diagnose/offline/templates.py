"""The interview's own templates, parsed and translated, as JSON for static/offline/player/templates.js to draw.

So a screen is written once, for the server and the phone. Only the tags that those templates use are known here.
"""

import re
from functools import singledispatch
from typing import Any

from django.template import Context, Node, NodeList, Template, Variable
from django.template import defaulttags as tags
from django.template.base import FilterExpression, TextNode, VariableNode
from django.template.library import InclusionNode, SimpleNode
from django.template.loader import get_template
from django.template.loader_tags import BlockNode, IncludeNode
from django.templatetags.i18n import BlockTranslateNode, TranslateNode
from django.utils.translation import gettext, ngettext
from template_partials.templatetags.partials import DefinePartialNode, RenderPartialNode

ROOT = "#/"  # of the player's addresses
COUNTS = 200  # Plural rules look at small numbers and at the last two digits.
FOR_THE_SERVER = frozenset({"csrf_token", "handover", "ask_card", "ask_standing"})  # these draw nothing on the phone

_PLACEHOLDER = re.compile(r"%\((\w+)\)s")

Parsed = list[Any]  # of text, and of lists that begin with the kind of node or expression


def content_of(name: str) -> Parsed:
    """A page's main block."""
    blocks: list[Any] = _template(name).nodelist.get_nodes_by_type(BlockNode)
    return _nodes(next(block for block in blocks if block.name == "content").nodelist)


def part(name: str) -> Parsed:
    """A template that is included, or a partial."""
    return _nodes(_template(name).nodelist)


def _template(name: str) -> Template:
    return get_template(name).template  # type: ignore[attr-defined]


def _nodes(nodes: NodeList) -> Parsed:
    return [parsed for node in nodes for parsed in _node(node)]


@singledispatch
def _node(node: Node) -> Parsed:
    raise NotImplementedError(f"The offline player cannot draw {node.token} of {node.origin}.")


@_node.register
def _text(node: TextNode) -> Parsed:
    return [node.s]


@_node.register
def _load(node: tags.LoadNode) -> Parsed:
    return []


@_node.register
def _variable(node: VariableNode) -> Parsed:
    return [["show", _expression(node.filter_expression)]]


@_node.register
def _if(node: tags.IfNode) -> Parsed:
    return [["if", *([_condition(condition), _nodes(body)] for condition, body in node.conditions_nodelists)]]


@_node.register
def _for(node: tags.ForNode) -> Parsed:
    loop: Any = node
    return [["for", loop.loopvars, _expression(loop.sequence), _nodes(loop.nodelist_loop), _nodes(loop.nodelist_empty)]]


@_node.register
def _with(node: tags.WithNode) -> Parsed:
    return _within(node.extra_context, _nodes(node.nodelist))


@_node.register
def _include(node: IncludeNode) -> Parsed:
    return _within(node.extra_context, part(node.template.resolve(Context())))


@_node.register
def _partial_defined(node: DefinePartialNode) -> Parsed:
    return _nodes(node.nodelist) if node.inline else []


@_node.register
def _partial(node: RenderPartialNode) -> Parsed:
    return _nodes(node.partial_mapping[node.partial_name].nodelist)


@_node.register
def _url(node: tags.URLNode) -> Parsed:
    """The player has one session and one base, so an address needs no more than the last word of its name."""
    address = f"{ROOT}{node.view_name.resolve(Context()).rpartition(':')[2]}/"
    return [["set", node.asvar, ["literal", address]] if node.asvar else address]


@_node.register
def _tag(node: SimpleNode) -> Parsed:
    name = node.func.__name__
    return [] if name in FOR_THE_SERVER else [["show", ["call", name, *map(_expression, node.args)]]]


@_node.register
def _inclusion(node: InclusionNode) -> Parsed:
    return [] if node.func.__name__ in FOR_THE_SERVER else _node.dispatch(Node)(node)


@_node.register
def _translated(node: TranslateNode) -> Parsed:
    return [node.render(Context())]


@_node.register
def _sentence(node: BlockTranslateNode) -> Parsed:
    singular = node.render_token_list(node.singular)[0]
    if not (node.plural and node.countervar):
        return _within(node.extra_context, _filled(gettext(singular)))
    worded = [ngettext(singular, node.render_token_list(node.plural)[0], count) for count in range(COUNTS)]
    forms = list(dict.fromkeys(worded))
    plural = ["plural", node.countervar, [_filled(form) for form in forms], [forms.index(form) for form in worded]]
    return _within({**node.extra_context, node.countervar: node.counter}, [plural])


def _filled(sentence: str) -> Parsed:
    pieces = enumerate(_PLACEHOLDER.split(sentence))
    return [["show", ["lookup", piece]] if place % 2 else piece.replace("%%", "%") for place, piece in pieces]


def _within(names: dict[str, Any], body: Parsed) -> Parsed:
    return [["with", {name: _expression(value) for name, value in names.items()}, body]] if names else body


def _condition(condition: Any) -> Parsed:
    """A tree of Django's `smartif`, or None for `else`."""
    if condition is None:
        return ["literal", True]
    if condition.id == "literal":
        return _expression(condition.value)
    return [condition.id, *(_condition(side) for side in (condition.first, condition.second) if side)]


def _expression(expression: FilterExpression) -> Parsed:
    parsed = _operand(expression.var)
    for function, arguments in expression.filters:
        parsed = ["call", function._filter_name, parsed, *(_operand(argument) for _is_variable, argument in arguments)]
    return parsed


def _operand(operand: Any) -> Parsed:
    if not isinstance(operand, Variable):
        return ["literal", str(operand)]
    return ["lookup", *operand.lookups] if operand.lookups else ["literal", operand.resolve({})]
