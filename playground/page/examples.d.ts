// tools/site.js makes this module from samples/ and the recipes of sql/.
declare module 'examples' {
  export interface Example {
    group: 'Samples' | 'Recipes';
    name: string;
    /** Fills the database before the script is shown. */
    setup: string;
    script: string;
  }
  const examples: Example[];
  export default examples;
}
