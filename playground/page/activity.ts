// Does one thing at a time, and shows what that is: the status line, the progress bar and Stop.
import { Stopped } from '../worker/errors';
import { byId } from './dom';
import type { Engine } from './engine';

/** Says how it ended. The signal tells of a Stop since the work was asked for. */
export type Work = (stopped: AbortSignal) => Promise<string>;

export class Activity {
  readonly #engine: Engine;
  readonly #supervise: (work: () => Promise<string>) => Promise<string>;
  readonly #status = byId('status', HTMLElement);
  readonly #progress = byId('progress', HTMLProgressElement);
  readonly #stop = byId('stop', HTMLButtonElement);
  #stopper = new AbortController();
  #done = Promise.resolve();
  #unfinished = 0;

  /** `supervise` runs each piece of work, and must not fail. */
  constructor(engine: Engine, supervise: (work: () => Promise<string>) => Promise<string>) {
    this.#engine = engine;
    this.#supervise = supervise;
    engine.onProgress = (percent) => {
      Object.assign(this.#progress, { hidden: false, value: percent });
    };
    engine.onBusy = (busy) => {
      this.#stop.ariaDisabled = String(!busy && !this.busy);
      if (!busy) this.#progress.hidden = true;
    };
    this.#stop.onclick = () => {
      this.stop();
    };
    // In the capturing phase, or the editor would spend the key on its selection.
    const onKey = (event: KeyboardEvent) => {
      if (event.key === 'Escape') this.stop();
    };
    addEventListener('keydown', onKey, true);
  }

  get busy(): boolean {
    return this.#unfinished > 0;
  }

  set status(text: string) {
    this.#status.textContent = text;
  }

  /** Refuses if other work goes on. */
  start(doing: string, work: Work): void {
    if (this.busy) this.status = 'Still working. Wait, or press Stop.';
    else this.enqueue(doing, work);
  }

  enqueue(doing: string, work: Work): void {
    const { signal } = this.#stopper;
    this.#count(1);
    this.#done = this.#done.then(async () => {
      this.status = doing;
      this.status = await this.#supervise(() => work(signal));
      this.#count(-1);
    });
  }

  /** Stops what goes on, and all that waits. */
  stop(): void {
    this.#stopper.abort(new Stopped());
    this.#stopper = new AbortController();
    this.#engine.stop();
  }

  #count(change: number): void {
    this.#unfinished += change;
    document.body.classList.toggle('busy', this.busy);
    // A disabled control would lose the keyboard's focus.
    for (const control of document.querySelectorAll('.when-idle')) control.ariaDisabled = String(this.busy);
    this.#stop.ariaDisabled = String(!this.busy);
  }
}
