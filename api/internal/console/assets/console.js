// Every page works without this script. It keeps pages up to date, shows times in the reader's zone, and adds shortcuts.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

const formats = {
  full: new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" }),
  minute: new Intl.DateTimeFormat("en-GB", { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", timeZoneName: "short" }),
  title: new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeStyle: "long" }),
  hour: new Intl.DateTimeFormat("en-GB", { timeStyle: "short" }),
};

function prepare(page) {
  for (const el of all("[data-script]", page)) el.hidden = false;
  for (const el of all("[data-no-script]", page)) el.hidden = true;
  for (const el of all("[data-format]", page)) {
    const time = new Date(el.getAttribute("datetime"));
    el.setAttribute("title", formats.title.format(time));
    if (el.dataset.format !== "title") el.textContent = formats[el.dataset.format].format(time);
  }
  return page;
}

// load throws unless the answer is a page of the console's for someone who is signed in.
async function load(address, options) {
  const reply = await fetch(address, options);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (page.body.classList.contains("alone")) throw new Error("You have been signed out. Sign in again in another tab, and nothing typed here is lost.");
  if (!page.getElementById("main") || (!reply.ok && !options?.method)) throw new Error("This page could not be brought up to date. Trying again.");
  return prepare(page);
}

function trouble(error) {
  const words = error instanceof TypeError ? "Usher cannot be reached, so this page may be out of date." : error?.message ?? "";
  const box = document.getElementById("offline");
  if (box.textContent !== words) box.textContent = words;
}

// morph makes a node like another, and touches only what differs. So focus, ticks, typed text and open details stay.
function morph(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return;
  }
  for (const { name } of [...node.attributes]) if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (name !== "open" && node.getAttribute(name) !== value) node.setAttribute(name, value);
  const spare = [...node.childNodes];
  const children = [...wanted.childNodes].map((child) => {
    const i = spare.findIndex((old) => old.nodeName === child.nodeName && old.id === child.id);
    if (i < 0) return child;
    const [old] = spare.splice(i, 1);
    morph(old, child);
    return old;
  });
  for (const old of spare) old.remove();
  // Moving a node takes its focus away, so the others are arranged around the one that has it.
  const fixed = children.find((child) => child.contains(document.activeElement));
  let next = node.firstChild;
  for (const child of children) {
    if (child === next || child === fixed) next = child.nextSibling;
    else node.insertBefore(child, next);
  }
}

// update leaves a region alone for as long as changing it would take away the focus, or a field that holds typed text.
function update(page, selector) {
  for (const region of all(selector)) {
    const wanted = page.getElementById(region.id);
    if (!wanted) continue;
    const inUse = [document.activeElement, ...all("textarea, input", region).filter((field) => field.value !== field.defaultValue)];
    const lost = inUse.filter((el) => region.contains(el)).map((el) => el.closest("[id]")).filter((el) => !page.getElementById(el.id));
    for (const el of lost) if (el.matches("tr, li")) el.classList.add("gone");
    if (lost.length === 0) morph(region, wanted);
  }
}

// Rows must not move under a hand that is about to click one.
let lastPointer = -Infinity;
addEventListener("pointermove", (event) => { if (event.target.closest?.("[data-live] .rows")) lastPointer = performance.now(); });

async function keepLive() {
  for (let round = 0; ; round++) {
    await new Promise((wake) => setTimeout(wake, round < 3 ? 1000 : 4000));
    if (document.hidden || !getSelection().isCollapsed) continue;
    try {
      const page = await load(location.href);
      if (performance.now() - lastPointer > 1000) update(page, "[data-live]");
      countTicks();
      trouble();
    } catch (error) {
      trouble(error);
    }
  }
}

// swap shows another address's version of some regions, in place of leaving the page. The last request wins.
let swaps = 0;
async function swap(address, name) {
  const mine = ++swaps;
  try {
    const page = await load(address);
    if (mine !== swaps) return;
    update(page, `#${name}, [data-${name}]`);
    history.replaceState(null, "", address);
    trouble();
    return page;
  } catch (error) {
    trouble(error);
  }
}

function countTicks() {
  const boxes = all("input[name=id]"), ticked = boxes.filter((box) => box.checked).length;
  for (const el of all("[data-count]")) if (el.textContent !== `${ticked} ticked`) el.textContent = `${ticked} ticked`;
  for (const box of all("[data-all]")) {
    box.checked = ticked > 0 && ticked === boxes.length;
    box.indeterminate = ticked > 0 && ticked < boxes.length;
  }
}

function addRow(button) {
  const rows = all(".entry", button.parentElement), row = rows.at(-1).cloneNode(true);
  for (const el of all("[id], [for]", row)) {
    for (const name of ["id", "for", "name"]) if (el.hasAttribute(name)) el.setAttribute(name, el.getAttribute(name).replace(/\d+/, rows.length));
    el.value &&= "";
  }
  button.before(row);
  row.querySelector("input").focus();
}

addEventListener("click", async (event) => {
  const target = event.target, link = target.closest("[data-swap] a"), row = target.closest("tr, .items li");
  const plain = !(event.ctrlKey || event.metaKey || event.shiftKey);
  if (link && plain) {
    event.preventDefault();
    const page = await swap(link.href, link.closest("[data-swap]").dataset.swap);
    for (const slider of all("input[type=range]")) slider.value = page?.getElementById(slider.id).value ?? slider.value;
  } else if (target.closest("[data-add]")) {
    addRow(target.closest("[data-add]"));
  } else if (target.dataset.copy) {
    const field = document.getElementById(target.dataset.copy);
    field.select();
    await navigator.clipboard?.writeText(field.value).then(() => { target.textContent = "Copied"; }, () => {});
  } else if (row && plain && !target.closest("a, input, button, summary, .tick") && getSelection().isCollapsed) {
    row.querySelector(".row-link")?.click();
  }
});

addEventListener("input", ({ target }) => {
  if (target.matches("[data-all]")) for (const box of all("input[name=id]")) box.checked = target.checked;
  if (target.id === "keys-on") localStorage.shortcuts = target.checked ? "on" : "off";
  if (target.type === "range") swap(`?${target.name}=${target.value}`, target.form.dataset.slider);
  if (target.type === "file") {
    const bytes = [...target.files].reduce((sum, file) => sum + file.size, 0);
    target.setCustomValidity(bytes > 100 * 2 ** 20 ? "The files are larger than 100 MB together." : "");
  }
  // What was found in one file says nothing of the next.
  if (target.type === "file" && target.form.matches("[data-stay]")) for (const el of all("[data-answer]")) el.replaceChildren();
  countTicks();
});

// A form that stays keeps its chosen file. Any other is sent once, however often its button is pressed.
addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  if (!form.matches("[data-stay]")) return void setTimeout(() => { form.ariaBusy = null; }, 5000);
  event.preventDefault();
  try {
    const page = await load(form.action, { method: "POST", body: new FormData(form, event.submitter) });
    for (const el of all("[data-answer]")) el.replaceChildren(...page.getElementById(el.id).childNodes);
    (document.getElementById("complaint") ?? form.querySelector("[data-answer]")).focus();
    trouble();
  } catch (error) {
    trouble(error instanceof TypeError ? new Error("The file could not be sent. If you have changed it, choose it again.") : error);
  }
  form.ariaBusy = null;
});

function moveRow(by) {
  const links = all(".row-link"), row = document.activeElement.closest("tr, li");
  const at = links.findIndex((link) => row?.contains(link));
  links[Math.min(Math.max(at + by, 0), links.length - 1)]?.focus();
}

const shortcuts = {
  "/": () => document.querySelector("[role=search] input:not([type=hidden])")?.select(),
  "?": () => document.getElementById("keys")?.togglePopover(),
  j: () => moveRow(1),
  k: () => moveRow(-1),
  x: () => document.activeElement.closest("tr")?.querySelector("[type=checkbox]")?.click(),
  d: () => document.querySelector("#decision input:not([type=hidden]), .bulk :is(select, input)")?.focus(),
};

addEventListener("keydown", (event) => {
  const { key, target } = event, modified = event.ctrlKey || event.metaKey;
  if (key === "Enter" && modified && target.form) {
    const buttons = all("button:not([type=button])", target.form), main = buttons.length === 1 ? buttons[0] : target.form.querySelector("button.primary");
    if (main) target.form.requestSubmit(main);
    return event.preventDefault();
  }
  const typing = target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  if (typing || modified || event.altKey || localStorage.shortcuts === "off" || !Object.hasOwn(shortcuts, key)) return;
  event.preventDefault();
  shortcuts[key]();
});

prepare(document);
countTicks();
for (const box of all("#keys-on")) box.checked = localStorage.shortcuts !== "off";
document.getElementById("complaint")?.focus();

// A notice is said once, and not again on reloading.
const address = new URL(location);
if (address.searchParams.has("done")) {
  for (const name of ["done", "n"]) address.searchParams.delete(name);
  history.replaceState(null, "", address);
}
if (document.body.matches("[data-reloads]") && document.querySelector("[data-live]")) keepLive();
