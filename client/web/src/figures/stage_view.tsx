import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Picture } from "../draw/geometry";
import { Stage, type StageOptions } from "../draw/stage";
import { palette } from "../theme";
import { IconButton } from "../ui/controls";

export function StageView({
  picture,
  hand,
  bounds,
  bare,
}: StageOptions & { picture: Picture }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const stage = useRef<Stage>();
  const { geometry } = picture;
  useLayoutEffect(() => {
    if (!host.current) return;
    const made = (stage.current = new Stage(host.current, geometry, { hand, bounds, bare }));
    return () => made.dispose();
  }, [geometry, hand, bounds, bare]);
  useLayoutEffect(() => stage.current?.show(picture), [picture, hand, bounds, palette.value]);
  if (bare) return <div class="stage bare" ref={host} />;
  const pull = hand && geometry.handles.length > 0;
  return (
    <div class="stage-frame">
      <div
        class="stage"
        ref={host}
        tabIndex={0}
        role="application"
        aria-label={`The scene in ${geometry.flat ? 2 : 3}D. Arrow keys move the view${pull ? ", and G grabs" : ""}.`}
      />
      {pull && (
        <span class="hint">
          Drag {geometry.strands.length > 0 ? "a strand" : "a mass"} to pull it
        </span>
      )}
      <IconButton icon="fit" label="Fit the view" onClick={() => stage.current?.resetView()} />
    </div>
  );
}
