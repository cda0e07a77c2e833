// The scene's text, with its first fault marked in place.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { SceneProblem } from "@api/scene_service_pb";
import { plural } from "../text";
import { Prose } from "../ui/controls";
import type { Workspace } from "./workspace";

const COLORS = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)" },
  { tag: tags.propertyName, color: "var(--accent-text)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.punctuation, tags.bracket], color: "var(--muted)" },
]);

/** The word at the problem's place. Its column counts code points, and the editor's do not. */
function markOf({ line, column, message }: SceneProblem, text: Text): Diagnostic {
  const row = text.line(Math.max(1, Math.min(Number(line), text.lines)));
  const before = [...row.text].slice(0, Number(column) - 1).join("").length;
  const word = /^(?:[\p{L}\p{N}_']+|.)?/u.exec(row.text.slice(before))?.[0] ?? "";
  return {
    from: row.from + before,
    to: row.from + before + word.length,
    severity: "error",
    message,
  };
}

export function Editor({
  workspace,
  onRun,
}: {
  workspace: Workspace;
  onRun: () => void;
}): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>();
  const { text = "", attachments = [] } = workspace.source.value ?? {};
  const { problem, reading } = workspace.verdict.value ?? {};

  useLayoutEffect(() => {
    const run = (): boolean => {
      onRun();
      return true;
    };
    const made = (view.current = new EditorView({
      parent: host.current ?? undefined,
      doc: text,
      extensions: [
        lineNumbers(),
        history(),
        highlightActiveLine(),
        bracketMatching(),
        yaml(),
        syntaxHighlighting(COLORS),
        keymap.of([{ key: "Mod-Enter", run }, ...defaultKeymap, ...historyKeymap]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "The scene's text" }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          const typed = state.doc.toString();
          if (docChanged && typed !== workspace.source.value?.text) workspace.edit({ text: typed });
        }),
      ],
    }));
    return () => made.destroy();
  }, [workspace]);

  useLayoutEffect(() => {
    const state = view.current?.state;
    if (!state || state.toText(text).eq(state.doc)) return;
    view.current?.dispatch({ changes: { from: 0, to: state.doc.length, insert: text } });
  }, [text]);

  useLayoutEffect(() => {
    const state = view.current?.state;
    if (!state) return;
    view.current?.dispatch(
      setDiagnostics(state, problem && !problem.file ? [markOf(problem, state.doc)] : []),
    );
  }, [problem]);

  const goToProblem = (): void => {
    if (!view.current || !problem || problem.file) return;
    const anchor = markOf(problem, view.current.state.doc).from;
    view.current.dispatch({ selection: { anchor }, scrollIntoView: true });
    view.current.focus();
  };
  return (
    <>
      <div class="editor" ref={host} />
      <div class="verdict" aria-live="polite">
        {problem && (
          <button type="button" class="problem" onClick={goToProblem}>
            <strong>
              {problem.file ? `${problem.file}, line` : "Line"} {String(problem.line)}:
            </strong>{" "}
            <Prose>{problem.message}</Prose>
          </button>
        )}
        {reading && (
          <p>
            <span class="ok">✓</span> {plural(reading.model.stateCount, "state")} ·{" "}
            {reading.model.method}
            {attachments.map(({ name }) => ` · ${name}`)}
          </p>
        )}
      </div>
    </>
  );
}
