// The page's side of the worker.
import type { Jobs, Reply, Request } from '../worker/worker';

export class Engine {
  readonly #worker = new Worker('worker.js');
  readonly #failure = new Promise<Reply>((resolve) => {
    this.#worker.onerror = (event) => {
      resolve({ error: `${event.message || 'the worker could not start'}; reload the page` });
    };
  });
  #stopAddress = '';

  /** One call at a time. */
  async call<Name extends keyof Jobs>(job: Name, ...values: Parameters<Jobs[Name]>) {
    this.#stopAddress = URL.createObjectURL(new Blob(['go on']));
    const answered = new Promise<Reply>((resolve) => {
      this.#worker.onmessage = (event: MessageEvent<Reply>) => {
        resolve(event.data);
      };
    });
    this.#worker.postMessage({ job, values, stopAddress: this.#stopAddress } satisfies Request);
    const reply = await Promise.race([answered, this.#failure]);
    this.stop();
    if ('error' in reply) throw new Error(reply.error);
    return reply.value as Awaited<ReturnType<Jobs[Name]>>;
  }

  /** See worker/stop.ts. */
  stop(): void {
    URL.revokeObjectURL(this.#stopAddress);
  }
}
