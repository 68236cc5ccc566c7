import { getEventListeners } from 'node:events';

/** The signals that a page gives about its network and its life cycle. */
export class FakePage {
  window = new EventTarget();
  document = Object.assign(new EventTarget(), { visibilityState: 'visible', hidden: false });
  navigator = { onLine: true };

  get globals() {
    return {
      document: this.document,
      navigator: this.navigator,
      addEventListener: this.window.addEventListener.bind(this.window),
      removeEventListener: this.window.removeEventListener.bind(this.window),
    };
  }

  get listenerCount() {
    const onWindow = ['online', 'offline', 'pageshow', 'pagehide'].flatMap((type) =>
      getEventListeners(this.window, type),
    );
    return onWindow.length + getEventListeners(this.document, 'visibilitychange').length;
  }

  setOnline(onLine) {
    this.navigator.onLine = onLine;
    this.window.dispatchEvent(new Event(onLine ? 'online' : 'offline'));
  }

  setVisible(visible) {
    this.document.visibilityState = visible ? 'visible' : 'hidden';
    this.document.hidden = !visible;
    this.document.dispatchEvent(new Event('visibilitychange'));
  }

  /** `pagehide` or `pageshow`, on the way into or out of the back/forward cache. */
  transition(type) {
    this.window.dispatchEvent(Object.assign(new Event(type), { persisted: true }));
  }
}
