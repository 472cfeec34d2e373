// Every page works without this. With it, a change keeps the scroll position and the focus.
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
});

addEventListener("popstate", () => location.reload());
