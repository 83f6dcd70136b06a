// Keeps the queue up to date without disturbing a row that the teacher is filling in.
const queue = document.getElementById("queue"), title = document.title;

function refresh(fresh) {
  for (const row of [...queue.children]) if (!fresh.querySelector("#" + row.id)) row.remove();
  for (const row of [...fresh.children]) {
    const old = document.getElementById(row.id);
    if (!old) queue.append(row);
    else if (old.dataset.version !== row.dataset.version) replace(old, row);
  }
  queue.dataset.version = fresh.dataset.version;
  describe();
}

// The same element in the fresh row: by its id, else by its place among its like under the nearest id.
function counterpart(element, row) {
  const anchor = element.closest("[id]"), twin = anchor.id === row.id ? row : row.querySelector("#" + anchor.id);
  if (!twin || anchor === element) return twin;
  const alike = root => [...root.querySelectorAll(element.tagName)].filter(each => each.className === element.className
    && each.parentElement.className === element.parentElement.className);
  return alike(twin)[alike(anchor).indexOf(element)];
}

function replace(old, row) {
  const focused = document.activeElement, caret = focused.selectionStart;
  const successor = old.contains(focused) && counterpart(focused, row);
  for (const field of row.querySelectorAll("input[id], select, textarea")) {
    const before = document.getElementById(field.id);
    // A page that joins a row is not ticked: the teacher may be about to click without having seen it.
    const wasShown = old.querySelector(`[name=references][value^="${field.id.replace("page-", "")}"]`);
    if (field.type === "checkbox") field.checked = before ? before.checked : !!wasShown && field.checked;
    else if (before) field.value = before.value;
  }
  for (const unfolded of old.querySelectorAll("details[open]")) counterpart(unfolded, row)?.setAttribute("open", "");
  old.replaceWith(row);
  if (successor) successor.focus({preventScroll: true});
  if (successor?.type === "textarea") successor.setSelectionRange(caret, caret);
}

function describe() {
  const rows = queue.querySelectorAll("form");
  document.title = rows.length ? `(${rows.length}) ${title}` : title;
  for (const count of document.querySelectorAll("[data-count='/']")) {
    count.textContent = rows.length + Number(document.getElementById("older")?.dataset.version ?? 0);
    count.hidden = !rows.length;
  }
  for (const row of rows) {
    const button = row.querySelector("[value=allowed]");
    const words = row.querySelector("[name=length]").selectedOptions[0].dataset.button;
    if (button.textContent !== words) button.textContent = words;
  }
}

async function watch() {
  const reply = await fetch("/requests?version=" + queue.dataset.version, {redirect: "error"}).catch(() => ({}));
  document.getElementById("offline").hidden = !!reply.ok;
  if (reply.status !== 200) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  const [shown, running] = [document, fresh].map(each => each.getElementById("running"));
  if (!shown.isEqualNode(running)) shown.replaceWith(running);
  refresh(fresh.getElementById("queue"));
}

const again = () => setTimeout(() => watch().finally(again), 2000);
queue.addEventListener("change", describe);
queue.addEventListener("click", ({target}) => {
  if (!target.matches(".tick-all")) return;
  for (const box of target.parentElement.querySelectorAll("[type=checkbox]:not([data-own-tick])")) box.checked = true;
});
describe();
again();
