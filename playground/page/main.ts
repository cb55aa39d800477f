// Ties the page's controls to the desk.
import type { Work } from './activity';
import { Desk } from './desk';
import { byId } from './dom';
import { Opener } from './opener';
import { Views } from './views';

const desk = new Desk();
const { activity, workspaces } = desk;
const views = new Views(desk);
const opener = new Opener(desk, (imported) => views.introduce(imported));
const filePicker = byId('files', HTMLInputElement);

function onPress(id: string, doing: string, work: Work): void {
  byId(id, HTMLButtonElement).onclick = () => {
    activity.start(doing, work);
  };
}

onPress('run', 'Running…', () => desk.run());
onPress('afresh', 'Running…', () => desk.startAfresh());
onPress('save', 'Writing…', () => desk.downloadDatabase());
onPress('remove', 'Removing…', () => desk.removeDatabase());

workspaces.menu.onchange = () => {
  const { chosen } = workspaces;
  activity.enqueue('Opening…', () => desk.enter(chosen));
};

byId('open', HTMLButtonElement).onclick = () => {
  filePicker.click();
};
filePicker.onchange = () => {
  opener.take(filePicker.files ?? []);
  filePicker.value = '';
};

// In the capturing phase, or the editor would take a dropped file for its text.
for (const type of ['dragover', 'dragleave', 'drop'] as const) {
  const onDrag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle('dragging', type === 'dragover');
    if (type === 'drop') opener.take(event.dataTransfer.files);
  };
  addEventListener(type, onDrag, true);
}

activity.enqueue('Loading…', async () => {
  const ending = await desk.enter(await workspaces.restore());
  desk.editor.help = await desk.engine.call('help');
  return ending;
});
