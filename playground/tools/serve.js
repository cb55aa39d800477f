// Serves the built page to this machine: node serve.js PORT
import { serve } from './hosting.js';

try {
  const { url } = await serve(Number(process.argv[2]));
  console.log(`The playground is at ${url} until you press Ctrl-C.`);
} catch (error) {
  console.error(`${String(error)}\nTo choose another port: make playground PORT=8001`);
  process.exit(1);
}
