export const STYLE = `
:root { color-scheme: light dark; --page: #fff; --ink: #1d2329; --dim: #5d6772; --rule: #e1e5e9; --well: #f4f6f8;
  --pass: #17753a; --fail: #c4262e; --unknown: #8f5f00;
  --c0: #1668c7; --c1: #c26100; --c2: #0c8577; --c3: #8a4fd0; --c4: #b83d8a; --c5: #66707a; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161b; --ink: #e3e8ed; --dim: #98a3ae; --rule: #2a323b; --well: #1b2128;
    --pass: #4cc472; --fail: #ff7a76; --unknown: #e3b341;
    --c0: #62aeff; --c1: #f5a04a; --c2: #45cdbb; --c3: #bd97fa; --c4: #f28ac6; --c5: #a8b2bc; }
}
body { margin: 0 auto; padding: 24px 20px 48px; max-width: 920px; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 22px; margin: 0 0 6px; }
h2 { font-size: 16px; margin: 26px 0 8px; }
h3 { font-size: 14px; margin: 18px 0 6px; }
article + article, table + article { margin-top: 40px; padding-top: 28px; border-top: 2px solid var(--rule); }
p { margin: 6px 0; }
a { color: var(--c0); }
.result { font-weight: 700; color: var(--unknown); white-space: nowrap; }
.result.pass { color: var(--pass); }
.result.fail { color: var(--fail); }
.result.completed { color: var(--dim); }
h1 .result { border: 2px solid; border-radius: 6px; padding: 1px 10px; margin-right: 6px; }
table { border-collapse: collapse; width: 100%; margin: 14px 0; }
th, td { text-align: left; vertical-align: baseline; padding: 5px 14px 5px 0; border-bottom: 1px solid var(--rule); overflow-wrap: break-word; }
th, dt, small, .note, .why { color: var(--dim); font-weight: 400; }
small, .note, .why { font-size: 12px; }
td.figure { white-space: nowrap; }
.figures { font-variant-numeric: tabular-nums; }
.figures td { padding-block: 2px; }
code, pre { font: 12.5px/1.45 ui-monospace, Menlo, Consolas, monospace; }
pre { background: var(--well); padding: 10px 12px; border-radius: 6px; margin: 6px 0; white-space: pre-wrap; max-height: 420px; overflow: auto; }
/* A reversed column starts scrolled to its end. */
.tail { display: flex; flex-direction: column-reverse; max-height: 240px; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 16px; margin: 14px 0; }
dd { margin: 0; white-space: pre-wrap; }
.explanation { border-left: 3px solid var(--fail); padding-left: 10px; white-space: pre-wrap; }
summary { cursor: pointer; }
details, .step { margin: 8px 0; }
figure { margin: 8px 0 0; break-inside: avoid; }
.plots { overflow-x: auto; }
.plots figure { min-width: 640px; }
.plots figcaption { display: flex; flex-wrap: wrap; gap: 0 16px; font-size: 13px; }
.key::before { content: ''; display: inline-block; width: 14px; margin-right: 5px; vertical-align: middle; border-top: 2px solid var(--colour); }
.key.limit::before { border-top: 2px dashed var(--fail); }
.c0 { --colour: var(--c0); } .c1 { --colour: var(--c1); } .c2 { --colour: var(--c2); }
.c3 { --colour: var(--c3); } .c4 { --colour: var(--c4); } .c5 { --colour: var(--c5); }
svg { display: block; width: 100%; }
svg text { fill: var(--dim); font-size: 11px; }
.grid { stroke: var(--rule); }
.line { fill: none; stroke: var(--colour); stroke-width: 1.5; stroke-linejoin: round; stroke-linecap: round; }
.kept { fill: var(--c0); }
.refused { fill: var(--page); stroke: var(--fail); stroke-width: 1.5; }
.bound { stroke: var(--fail); stroke-dasharray: 5 4; }
.before { fill: var(--dim); opacity: 0.13; }
.worst { fill: var(--fail); opacity: 0.14; }
.level { fill: none; stroke: var(--dim); stroke-dasharray: 4 4; }
.jump { --colour: var(--unknown); } .jump.worse { --colour: var(--fail); } .jump.better { --colour: var(--pass); }
.jump path { stroke: var(--colour); }
.jump text { fill: var(--colour); font-weight: 700; }
.run { color: var(--unknown); fill: currentColor; stroke: currentColor; }
.run.pass { color: var(--pass); } .run.fail { color: var(--fail); } .run.none { fill: var(--page); }
.flame { margin: 10px 0 4px; }
.flame, .callees { display: flex; align-items: flex-end; }
.flame div { min-width: 0; }
.call { flex: var(--time) 0 0; display: flex; flex-direction: column-reverse; }
.call b { height: 18px; margin: 1px 1px 0 0; border-radius: 2px; font: 11.5px/18px ui-monospace, Menlo, Consolas, monospace; text-indent: 4px;
  white-space: nowrap; overflow: hidden; text-overflow: ellipsis; cursor: zoom-in; print-color-adjust: exact;
  background: color-mix(in srgb, var(--colour) 34%, var(--page)); }
.call b:hover, .call b:focus { background: color-mix(in srgb, var(--colour) 55%, var(--page)); outline: none; }
/* A bar that has the focus takes the whole width, since all beside it and beside its callers is hidden. */
:is(.flame, .callees):has(:focus) > :not(:focus-within) { display: none; }
.captures { display: flex; flex-wrap: wrap; gap: 12px; }
.captures img { display: block; max-width: 290px; min-width: 64px; border: 1px solid var(--rule); border-radius: 4px; }
`;
