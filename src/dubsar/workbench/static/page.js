export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

let fading;

export function toast(text, bad = false) {
  Object.assign($("#toast"), { textContent: text, className: bad ? "shown bad" : "shown" });
  clearTimeout(fading);
  fading = setTimeout(() => ($("#toast").className = ""), bad ? 15000 : 5000);
}

// Fetch this page again and put it in place, keeping the scroll and the focus.
export async function refresh(always = false) {
  const response = await fetch(location.href).catch(() => null);
  if (!response) return;
  // The page of a sign or token goes when its subject does.
  if (!response.ok) return always && location.assign("/");
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const [now, shown] = [fresh, document].map((each) => $("#page", each).dataset);
  if (!always && now.version === shown.version && +now.seen <= +shown.seen) return;
  const place = $$(".pick").indexOf($(".pick.last"));
  $("#page").replaceWith($("#page", fresh));
  document.title = fresh.title;
  $$(".pick")[place]?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("refreshed"));
}
