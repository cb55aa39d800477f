// The starter model for a file, with a dialog for each thing that its values leave open.
import type { Imported, Query } from '../worker/messages';
import { ask } from './dialog';
import { type Starter, writeStarter } from './starter/definition';

class Cancelled extends Error {}

async function choose(question: string, answers: string[]): Promise<number> {
  const answer = await ask('How is the file to be read?', [question], answers);
  if (answer === undefined) throw new Cancelled();
  return answers.indexOf(answer);
}

/** Nothing if the user cancels. */
export async function starterModel(query: Query, file: Imported): Promise<Starter | undefined> {
  try {
    return await writeStarter(query, file, choose);
  } catch (error) {
    if (error instanceof Cancelled) return undefined;
    throw error;
  }
}
