// Records the canvases in a part of the page as one video.
import { palette } from "../theme";

const FRAMES_PER_SECOND = 30;
const TYPES = ["video/webm;codecs=vp8", "video/webm", "video/mp4"];

export class Recorder {
  private readonly canvas = document.createElement("canvas");
  private readonly recorder: MediaRecorder;
  private readonly parts: Blob[] = [];
  private readonly timer: ReturnType<typeof setInterval>;

  /** Starts at once. Throws if the browser cannot record. */
  constructor(
    private readonly area: HTMLElement,
    private readonly caption: () => string,
  ) {
    const mimeType = TYPES.find((type) => window.MediaRecorder?.isTypeSupported(type));
    if (!mimeType) throw new Error("This browser cannot record a video.");
    // Encoders want even sizes.
    const even = (size: number): number =>
      2 * Math.round((size * Math.min(devicePixelRatio, 2)) / 2);
    [this.canvas.width, this.canvas.height] = [even(area.clientWidth), even(area.scrollHeight)];
    this.draw();
    const stream = this.canvas.captureStream(FRAMES_PER_SECOND);
    this.recorder = new MediaRecorder(stream, { mimeType, videoBitsPerSecond: 6e6 });
    this.recorder.ondataavailable = ({ data }) => this.parts.push(data);
    this.recorder.start();
    this.timer = setInterval(() => this.draw(), 1000 / FRAMES_PER_SECOND);
  }

  stop(): Promise<Blob> {
    clearInterval(this.timer);
    const [type] = this.recorder.mimeType.split(";");
    return new Promise((resolve) => {
      this.recorder.onstop = () => resolve(new Blob(this.parts, { type }));
      this.recorder.stop();
    });
  }

  private draw(): void {
    const context = this.canvas.getContext("2d");
    if (!context) return;
    const { area } = this;
    const { left, top } = area.getBoundingClientRect();
    const factor = Math.min(
      this.canvas.width / area.clientWidth,
      this.canvas.height / area.scrollHeight,
    );
    context.resetTransform();
    context.fillStyle = palette.value.surface;
    context.fillRect(0, 0, this.canvas.width, this.canvas.height);
    context.scale(factor, factor);
    context.translate(-left, area.scrollTop - top);
    for (const canvas of area.querySelectorAll("canvas")) {
      const { x, y, width, height } = canvas.getBoundingClientRect();
      if (width > 0 && height > 0) context.drawImage(canvas, x, y, width, height);
    }
    Object.assign(context, { fillStyle: palette.value.text, font: palette.value.font });
    for (const label of area.querySelectorAll<HTMLElement>("[data-caption]")) {
      const { x, y, height } = label.getBoundingClientRect();
      context.fillText(label.dataset.caption ?? "", x + 4, y + height / 2 + 4);
    }
    context.textAlign = "right";
    context.fillText(this.caption(), left + area.clientWidth - 16, top - area.scrollTop + 24);
    context.textAlign = "left";
  }
}
