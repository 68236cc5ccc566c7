import { Component, memo, useDeferredValue, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';

/** A draft is parsed anew as it grows, which past this length would stall the page. */
const MAX_MARKDOWN_CHARS = 50_000;
/** So would quotes or lists nested this deep, whose cost grows with the square. */
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-+*] |\d+[.)] )){40}/m;
const PLUGINS = [remarkGfm];

// react-markdown shows HTML as text. Links and images are the two ways out that remain.
const COMPONENTS: Components = {
  a: ({ href, children }) => <Link address={href}>{children}</Link>,
  // Loading an image would tell its host whatever the agent put in the address.
  img: ({ src, alt }) => <Link address={src}>Image: {alt || 'untitled'}</Link>,
};

export function Markdown({ text }: { text: string }) {
  const shown = useDeferredValue(text);
  const plain = <p className="verbatim">{shown}</p>;
  return (
    <div className="markdown">
      {shown.length > MAX_MARKDOWN_CHARS || DEEP_NESTING.test(shown) ? (
        plain
      ) : (
        <Fallback to={plain}>
          <Parsed text={shown} />
        </Fallback>
      )}
    </div>
  );
}

const Parsed = memo(function Parsed({ text }: { text: string }) {
  return (
    // Addresses reach Link untouched, so that it can show the ones that it refuses.
    <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS} urlTransform={(url) => url}>
      {text}
    </ReactMarkdown>
  );
});

function Link({ address = '', children }: { address?: string; children: ReactNode }) {
  if (!/^(https?:\/\/|mailto:)/i.test(address)) {
    return (
      <>
        {children} <span className="muted">({address})</span>
      </>
    );
  }
  return (
    <a href={address} title={address} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

/** Markdown nested thousands deep overflows the parser's stack; that must not blank the page. */
class Fallback extends Component<{ to: ReactNode; children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  override render() {
    return this.state.failed ? this.props.to : this.props.children;
  }
}
