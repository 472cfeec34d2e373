// Every page works without this. With it, a change keeps the scroll position, the focus,
// and what was ticked or named.
let latest = 0;

async function show(address) {
  const turn = ++latest;
  document.body.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(address);
    const next = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn !== latest) return;
    const focused = document.activeElement.id;
    const open = [...document.querySelectorAll("details[id][open]")].map((one) => one.id);
    for (const old of document.querySelectorAll("[name=chosen]:not(:checked)")) {
      next.querySelector(`[name=chosen][value="${old.value}"]`)?.removeAttribute("checked");
    }
    const naming = "[name=name][required]";
    next.querySelector(naming)?.setAttribute("value", document.querySelector(naming)?.value ?? "");
    document.body.replaceWith(next.body);
    for (const id of open) document.getElementById(id)?.setAttribute("open", "");
    (document.getElementById(focused) ?? document.querySelector("[data-next]"))?.focus({ preventScroll: true });
    history.pushState(null, "", response.url);
  } catch {
    location.assign(address);
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-live]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  show(link.href);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) event.preventDefault();
  if (!form.hasAttribute("data-live")) return;
  event.preventDefault();
  show(`${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`);
});

document.addEventListener("change", (event) => {
  if (event.target.hasAttribute("data-submits")) event.target.form.requestSubmit();
});

document.addEventListener("input", (event) => {
  if (event.target.type === "range") event.target.nextElementSibling.value = event.target.value;
  // Until an edit is applied, all else on the page still stands for the old criteria.
  const form = event.target.closest("[data-edits]");
  if (!form) return;
  form.classList.add("edited");
  for (const one of document.querySelectorAll("nav, main :is(section, form, a)")) {
    one.inert = !one.contains(form) && !one.closest(".applying");
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key !== " " || event.target.role !== "switch") return;
  event.preventDefault();
  event.target.click();
});

addEventListener("popstate", () => location.reload());
