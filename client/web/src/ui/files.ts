// Files and links that leave and enter the page.
import { scenes } from "../api/client";
import { shareableLink } from "../api/key";
import type { Attachment, Source } from "../api/source";
import { toast } from "./controls";

const MOST_BYTES = 60 << 20;

export function download(name: string, content: Blob): void {
  const link = Object.assign(document.createElement("a"), {
    download: name,
    href: URL.createObjectURL(content),
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function chooseFiles(): Promise<File[]> {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  return new Promise((resolve) => {
    input.onchange = () => resolve([...(input.files ?? [])]);
    input.oncancel = () => resolve([]);
    input.click();
  });
}

export async function readFiles(files: File[]): Promise<Attachment[]> {
  if (files.reduce((sum, { size }) => sum + size, 0) > MOST_BYTES) {
    throw new Error("The files are past the page's limit of 60 MiB. Use the command line.");
  }
  return Promise.all(
    files.map(async (file) => ({
      name: file.name,
      content: new Uint8Array(await file.arrayBuffer()),
    })),
  );
}

/** One of `files` is a scene, and the others are its data. The server knows their encodings. */
export async function sourceFromFiles(files: File[]): Promise<Source> {
  const all = await readFiles(files);
  const scene = all.find(({ name }) => /\.(ya?ml|json)$/i.test(name));
  if (!scene)
    throw new Error("Choose a scene, as .yaml or .json, and any data files that it names.");
  const attachments = all.filter((file) => file !== scene);
  const { text, problem } = await scenes.readScene({ text: scene.content, attachments });
  if (!text && problem) throw new Error(`${scene.name}: ${problem.message}`);
  return { text, attachments, label: scene.name.replace(/\.\w+$/, "") };
}

export async function copyLink(): Promise<void> {
  try {
    await navigator.clipboard.writeText(shareableLink());
    toast("The link is copied. It shows others this same run.");
  } catch {
    // Browsers keep the clipboard from a page without TLS on another machine.
    prompt("Copy this link. It shows others this same run.", shareableLink());
  }
}
