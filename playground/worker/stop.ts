// A worker that is busy in SQLite receives no messages, and ending it would lose the tables. Shared memory needs headers
// that many static hosts cannot send. So the page makes a blob's address for each job and revokes it to say "stop",
// which the worker can find out without returning to its event loop.

const POLL_MILLISECONDS = 50;

function isRevoked(address: string): boolean {
  const request = new XMLHttpRequest();
  request.open('GET', address, false);
  try {
    request.send();
  } catch {
    return true;
  }
  return request.status !== 200;
}

/** Gives a function that is cheap to call, and true once the page has revoked `address`. */
export function stopSignal(address: string): () => boolean {
  let stopped = false;
  let due = performance.now() + POLL_MILLISECONDS;
  return () => {
    if (!stopped && performance.now() >= due) {
      stopped = isRevoked(address);
      due = performance.now() + POLL_MILLISECONDS;
    }
    return stopped;
  };
}
