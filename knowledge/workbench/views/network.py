"""The picture of the network."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from engine.messages import message as _
from knowledge.models import DraftVariable, KnowledgeBase
from knowledge.workbench import layout, rows
from knowledge.workbench.views.frame import editor_page, show


@editor_page
def network(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    focus = _focus(base, request.GET.get("q", "").strip())
    variables = rows.outline(base, _shown(base, focus)).by_key()
    parents = {key: [parent for parent in each.parents if parent in variables] for key, each in variables.items()}
    picture = layout.lay_out(layout.shown_part(parents, focus.key if focus else None))
    nodes = [(node, variables[node.key], layout.label_lines(variables[node.key].name)) for node in picture.nodes]
    context = {"picture": picture, "nodes": nodes, "focus": focus, "total": base.variables.count()}
    return show(request, base, "network", _("Network"), sole=rows.has_sole_diagnosis(base), **context)


def _focus(base: KnowledgeBase, text: str) -> DraftVariable | None:
    if not text:
        return None
    every = base.variables.defer("table", "links")
    exact = every.filter(key=text).first() or every.filter(label__iexact=text).first()
    return exact or rows.searched(every, text).first()


def _shown(base: KnowledgeBase, focus: DraftVariable | None) -> Q:
    if not focus:
        return rows.first(base.variables.all(), layout.MOST_NODES)
    children = rows.first(base.variables.filter(rows.below(focus.key)), layout.MOST_NODES)
    return Q(key__in=[focus.key, *focus.details.get("parents", [])]) | children
