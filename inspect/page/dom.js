// Building and updating nodes. Names reach the page only as text and attribute values, never as markup.

function html(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function having(attributes, node) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function svg(tag, attributes, ...children) {
  const node = having(attributes, document.createElementNS("http://www.w3.org/2000/svg", tag));
  node.append(...children);
  return node;
}

// A key says which node of the next refresh is the same thing.
const keyed = (key, node) => having({ "data-key": key }, node);

// Nodes without a key are matched in order, among those of their kind.
function byKey(nodes) {
  const seen = new Map();
  return new Map([...nodes].map(node => {
    const kind = `${node.nodeName} ${node.dataset?.key ?? node.classList?.[0]}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return [`${kind} ${seen.get(kind)}`, node];
  }));
}

// update makes the children of parent look like wanted. It keeps the nodes that it can,
// because selection, focus and scroll go with a node that is replaced.
function update(parent, wanted) {
  const old = byKey(parent.childNodes), fresh = byKey(wanted);
  for (const [key, node] of old) if (!fresh.has(key)) node.remove();
  let next = parent.firstChild;
  for (const [key, model] of fresh) {
    const node = old.get(key) ?? model;
    if (node !== model) copy(model, node);
    // Moving a node loses them too, so the others move around one that is in use.
    if (node === next || node !== model && isInUse(node) && follows(node, next)) next = node.nextSibling;
    else move(node, parent, next);
  }
}

function copy(model, node) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== model.data) node.data = model.data;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else if (name === "style") node.style.cssText = value; // the content policy forbids the attribute
    else node.setAttribute(name, value);
  }
  update(node, model.childNodes);
}

const isInUse = node => node.contains(document.activeElement) || node.contains(getSelection().anchorNode);
const follows = (node, other) => other?.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING;

function move(node, parent, next) {
  const offsets = [...node.querySelectorAll?.(".scrolls") ?? []].map(box => [box, box.scrollLeft]);
  parent.insertBefore(node, next);
  for (const [box, left] of offsets) if (left) box.scrollLeft = left;
}
