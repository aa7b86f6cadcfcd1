// Drawing a box on a token's image. The four inputs hold it, so it can be typed as well.
import { $, $$ } from "./page.js";

const LEAST_DRAG = 4;

export function setUpBox() {
  const sheet = $("#sheet"), inputs = $$("#box input");
  if (!sheet || !inputs.length) return;
  const svg = $("svg", sheet), drawn = $("#drawn"), whole = svg.viewBox.baseVal;
  const draw = () => ["x", "y", "width", "height"].forEach((name, i) => drawn.setAttribute(name, Math.max(0, inputs[i].value)));

  let close = true;
  function zoom() {
    const fit = Math.min((sheet.clientWidth - 2) / whole.width, (innerHeight * 0.6) / whole.height);
    const scale = close ? Math.max(fit, 90 / Math.max(inputs[2].value, inputs[3].value, 1)) : fit;
    svg.style.width = `${whole.width * scale}px`;
    sheet.scrollTo((+inputs[0].value + inputs[2].value / 2) * scale - sheet.clientWidth / 2, (+inputs[1].value + inputs[3].value / 2) * scale - sheet.clientHeight / 2);
  }

  function at(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    return [Math.min(Math.max(x, 0), whole.width), Math.min(Math.max(y, 0), whole.height)].map(Math.round);
  }

  svg.ondragstart = () => false;
  svg.onpointerdown = (down) => {
    const [x, y] = at(down);
    svg.onpointermove = (move) => {
      // A click that hardly moves still opens the token under it.
      if (!move.buttons || Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < LEAST_DRAG) return;
      svg.setPointerCapture(down.pointerId);
      const [toX, toY] = at(move);
      [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)].forEach((value, i) => (inputs[i].value = value));
      draw();
    };
  };
  svg.onpointerup = () => (svg.onpointermove = null);
  $("#box").oninput = draw;
  $("[data-zoom]").onclick = () => ((close = !close), zoom());
  draw();
  zoom();
}
