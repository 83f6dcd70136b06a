// Waits for the teacher's answer, then opens the very page that the pupil wanted.
const main = document.querySelector("main");
// Set on the block page, which stands at the wanted address. Unset on the page that only waits.
const method = document.currentScript.dataset.method;

async function show(reply) {
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  main.replaceChildren(...page.querySelector("main").children);
  document.title = page.title;
  offer();
}

function offer() {
  const link = document.getElementById("open");
  if (!link) return;
  const open = () => method ? location.reload() : location.replace(link.href + location.hash);
  link.addEventListener("click", event => { event.preventDefault(); open(); });
  // Sending a form again is the pupil's choice.
  if (method === "POST") document.getElementById("resend").hidden = false;
  else if ("atOnce" in link.dataset) setTimeout(open, 500);
}

main.addEventListener("submit", async event => {
  const form = event.target;
  // The part after # never reaches a server, and follows the form through its redirect.
  if (method !== "POST") return void (form.action = form.action.split("#")[0] + location.hash);
  // Only this page can send the blocked form again, so it must not be left.
  event.preventDefault();
  show(await fetch(form.action, {method: "POST", body: new URLSearchParams(new FormData(form))}));
});

setInterval(async () => {
  const request = main.querySelector("[data-waiting]")?.dataset.waiting;
  const reply = request && await fetch(request + "/status");
  if (!reply?.ok || await reply.text() === "waiting") return;
  if (method) show(await fetch(request));
  else location.reload();
}, 1000);
offer();
