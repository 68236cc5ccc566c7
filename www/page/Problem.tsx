/** Shows and announces what went wrong, if anything did. */
export function Problem({ text }: { text: string }) {
  if (!text) return null;
  return (
    <p className="notice bad" role="alert">
      {text}
    </p>
  );
}
