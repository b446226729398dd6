// The bar's own look, whatever the app's is.

export const STYLE = `
:host { all: initial !important; position: fixed !important; z-index: 2147483647 !important; }
:host::backdrop { display: none !important; }
* { box-sizing: border-box; margin: 0; }
[hidden], p:empty { display: none !important; }
section { position: fixed; right: 12px; bottom: 12px; display: grid; gap: 8px; width: min(340px, 100vw - 24px); padding: 10px 12px;
  border: 1px solid #4a5361; border-radius: 12px; background: #1b212b; box-shadow: 0 6px 24px #0005; color: #eef2f6; color-scheme: dark;
  font: 13px/1.4 system-ui, sans-serif; overflow-wrap: anywhere; pointer-events: auto; }
.left { right: auto; left: 12px; }
header, footer, .check { display: flex; gap: 6px; align-items: center; }
.dot { width: 10px; height: 10px; border-radius: 50%; background: #ff5f57; }
.saving .dot { background: #eac54f; }
.saved .dot { background: #6fdd8b; }
.count { flex: 1; color: #aeb8c4; }
p { color: #c6cfda; }
ol { max-height: min(168px, 25vh); padding-left: 26px; overflow: auto; }
li { padding: 1px 0; }
li::marker { color: #aeb8c4; }
.check { justify-content: space-between; color: #8fe3a5; font-size: 12px; }
.problem { color: #ffaaa3; }
button, input { height: 28px; padding: 0 10px; border: 1px solid #4a5361; border-radius: 7px; background: #29313e; color: inherit; font: inherit; }
button { flex: none; cursor: pointer; }
button:hover { background: #364051; }
button:disabled { cursor: default; opacity: 0.5; }
input { flex: 1; width: 0; background: #11151c; }
header button, .check button { width: 24px; height: 24px; padding: 0; border: 0; background: none; color: #aeb8c4; }
[data-command=save], [data-command=save]:hover, [aria-pressed=true], [aria-pressed=true]:hover { border-color: #1f6feb; background: #1f6feb; color: #fff; }
:focus-visible { outline: 2px solid #79b8ff; }
.outline { position: fixed; border-radius: 3px; outline: 2px solid #e0218a; background: #e0218a22; pointer-events: none; }
`;
