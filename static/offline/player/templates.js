// Draws the site's own templates, which diagnose/offline/templates.py has parsed and translated.

import { wholePercent } from "./arrays.js";

export class Html {
  constructor(markup) {
    this.markup = markup;
  }
}

const escaped = (value) => (value instanceof Html ? value.markup : String(value ?? "").replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`));
const html = (texts, ...values) => new Html(String.raw(texts, ...values.map((value) => [value].flat().map(escaped).join(""))));
const truthy = (value) => Boolean(value) && (typeof value !== "object" || (value.length ?? value.size ?? 1) > 0);
export const capfirst = (text) => text.replace(/^./u, (first) => first.toUpperCase());

// The pack marks italics with two characters of its own. Inside a tag they are dropped.
const withItalics = (markup) => markup.replace(/<[^>]*>/g, (tag) => tag.replace(/[\ufdd0\ufdd1]/g, "")).replaceAll("\ufdd0", "<i>").replaceAll("\ufdd1", "</i>");

const OPERATORS = {
  not: (one) => !truthy(one()),
  and: (one, other) => truthy(one()) && other(),
  or: (one, other) => truthy(one()) || other(),
  "==": (one, other) => one() === other(),
  "!=": (one, other) => one() !== other(),
  ">": (one, other) => one() > other(),
};

/** The filters and tags that those templates use. */
function library({ percents, likelihoods, pictures, language, phrases }) {
  // Both lists run: exactly 0, under a hundredth, each whole percentage, and over 99.
  const percent = (p) => percents[p === 0 ? 0 : p < 0.01 ? 1 : p > 0.99 ? 101 : wholePercent(p) + 1];
  const bar = (p) => html`<progress class="bar" value="${p.toFixed(3)}" max="1" aria-hidden="true"></progress>`;
  return {
    capfirst,
    italics: (text) => text,
    percent,
    bar,
    in_words: (p) => likelihoods[p === 0 ? 0 : wholePercent(p) + 1],
    length: (items) => items.length,
    default: (value, otherwise) => (truthy(value) ? value : otherwise),
    linebreaksbr: (text) => new Html(escaped(text).replace(/\r\n?|\n/g, "<br>")),
    moment: (time) => `${new Date(time).toLocaleDateString(language === "en" ? "en-GB" : language, { dateStyle: "medium", numberingSystem: "latn" })}${phrases.comma}${new Date(time).toTimeString().slice(0, 5)}`,
    picture_url: (_slug, digest) => pictures[digest],
    picture: (_slug, { digest }) => html`<img class="picture" src="${pictures[digest]}" alt="">`,
    ranking: (rows) => html`<ol class="ranking">${rows.map(({ name, probability }) => html`<li><span class="name">${name}</span><span class="number">${percent(probability)}</span>${bar(probability)}</li>`)}</ol>`,
    answer_list: (lines) => html`<ul class="answers">${lines.map(({ name, answer, address }) => html`<li><a href="${address}"><span>${name}</span> <strong>${answer}</strong></a></li>`)}</ul>`,
  };
}

/** A function that gives the markup of one of the pack's templates. */
export function renderer(base) {
  const functions = library(base);

  function value([kind, ...parts], scope) {
    if (kind === "literal") return parts[0];
    if (kind === "lookup") return parts.reduce((found, name) => found?.[name], scope);
    if (kind === "call") return functions[parts[0]](...parts.slice(1).map((part) => value(part, scope)));
    return OPERATORS[kind](...parts.map((part) => () => value(part, scope)));
  }

  const within = (scope, names) => Object.assign(Object.create(scope), names);
  const render = (nodes, scope) => nodes.map((node) => (typeof node === "string" ? node : NODES[node[0]](scope, ...node.slice(1)))).join("");
  const NODES = {
    show: (scope, expression) => escaped(value(expression, scope)),
    if: (scope, ...branches) => render(branches.find(([condition]) => truthy(value(condition, scope)))?.[1] ?? [], scope),
    with: (scope, names, body) => render(body, within(scope, Object.fromEntries(Object.entries(names).map(([name, each]) => [name, value(each, scope)])))),
    set: (scope, name, expression) => ((scope[name] = value(expression, scope)), ""),
    // Plural rules look at small numbers and at the last two digits.
    plural: (scope, name, forms, formOf) => render(forms[formOf[scope[name] < 100 ? scope[name] : 100 + (scope[name] % 100)]], scope),
    for(scope, names, expression, body, empty) {
      const items = value(expression, scope) ?? [];
      const named = (item) => Object.fromEntries(names.map((name, i) => [name, names.length > 1 ? item[i] : item]));
      const turn = (item, i) => render(body, within(scope, { ...named(item), forloop: { counter: i + 1, first: !i, last: i === items.length - 1 } }));
      return items.length ? items.map(turn).join("") : render(empty, scope);
    },
  };
  return (name, context) => withItalics(render(base.templates[name], { ...context }));
}
