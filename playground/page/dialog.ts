import { element } from './dom';

/** A question that must be answered, or cancelled, before the page can be used again. */
export class Dialog<Answer extends string> {
  readonly element: HTMLDialogElement;
  /** Undefined if it was cancelled. */
  readonly answer: Promise<Answer | undefined>;
  readonly #buttons: HTMLButtonElement[];

  constructor(title: string, body: (Node | string)[], answers: readonly Answer[]) {
    let chosen: Answer | undefined;
    const button = (answer?: Answer) => {
      const onclick = () => {
        chosen = answer;
        this.element.close();
      };
      return element('button', { onclick }, answer ?? 'Cancel');
    };
    this.#buttons = answers.map(button);
    this.element = element(
      'dialog',
      { className: 'card', ariaLabel: title },
      element('h2', {}, title),
      ...body.map((part) => (typeof part === 'string' ? element('p', {}, part) : part)),
      // Cancel takes the focus, so that a stray Enter deletes nothing.
      element('div', { className: 'answers' }, button(), ...this.#buttons),
    );
    this.answer = new Promise((resolve) => {
      this.element.onclose = () => {
        this.element.remove();
        resolve(chosen);
      };
    });
    document.body.append(this.element);
    this.element.showModal();
  }

  /** While it is false, the dialog can only be cancelled. */
  set answerable(now: boolean) {
    for (const button of this.#buttons) button.disabled = !now;
  }

  /** Makes the first answer the one that Enter gives. */
  suggest(): void {
    this.#buttons[0]?.classList.add('primary');
    this.#buttons[0]?.focus();
  }
}

export function ask<Answer extends string>(title: string, body: (Node | string)[], answers: readonly Answer[]) {
  return new Dialog(title, body, answers).answer;
}
