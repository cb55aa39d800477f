// The page's side of the worker.
import type { Jobs, Reply, Request } from '../worker/worker';

interface Call {
  resolve(value: unknown): void;
  reject(error: Error): void;
  stopAddress: string;
}

export class Engine {
  onProgress: (percent: number) => void = () => undefined;
  /** Told whenever the worker takes up work, or has none left. */
  onBusy: (busy: boolean) => void = () => undefined;
  readonly #worker = new Worker('worker.js');
  /** Those that have no answer yet, oldest first. */
  readonly #calls: Call[] = [];
  #failure: string | undefined;

  constructor() {
    this.#worker.onmessage = (event: MessageEvent<Reply>) => {
      this.#receive(event.data);
    };
    this.#worker.onerror = (event) => {
      this.#failure = `${event.message || 'the worker could not start'}; reload the page`;
      while (this.#calls.length > 0) this.#receive({ error: this.#failure });
    };
  }

  call<Name extends keyof Jobs>(job: Name, ...values: Parameters<Jobs[Name]>) {
    return new Promise<Awaited<ReturnType<Jobs[Name]>>>((resolve, reject) => {
      if (this.#failure !== undefined) throw new Error(this.#failure);
      // Without a type, Firefox would try to read it as XML, and log an error at each look.
      const stopAddress = URL.createObjectURL(new Blob(['go on'], { type: 'text/plain' }));
      this.#worker.postMessage({ job, values, stopAddress } satisfies Request);
      if (this.#calls.push({ resolve, reject, stopAddress }) === 1) this.onBusy(true);
    });
  }

  /** Stops all calls so far. See worker/stop.ts. */
  stop(): void {
    for (const call of this.#calls) URL.revokeObjectURL(call.stopAddress);
  }

  #receive(reply: Reply): void {
    if ('percent' in reply) {
      this.onProgress(reply.percent);
      return;
    }
    const call = this.#calls.shift();
    if (!call) return;
    URL.revokeObjectURL(call.stopAddress);
    if ('error' in reply) call.reject(new Error(reply.error));
    else call.resolve(reply.value);
    if (this.#calls.length === 0) this.onBusy(false);
  }
}
