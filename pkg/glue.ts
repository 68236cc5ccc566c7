// All of the glue but its default export, an asynchronous loader that would only add weight.
export * from '#glue';
