// osls asks for the newest AWS SDK, and the SDK's releases from January 2027 need Node 22. So package.json names each
// part that osls installs, at one version, which npm then shares with osls. A shrinkwrap would not do: npm ignores it
// in a tarball, and npm 12 everywhere.

export interface Lockfile {
  packages: Record<string, { version?: string; dev?: boolean; engines?: { node?: string } }>;
}

/** The parts of the SDK that a user's install holds, as sorted `name@version`. */
export function installedSdk({ packages }: Lockfile): string[] {
  const parts = Object.entries(packages).flatMap(([path, { version, dev }]) => {
    const name = /node_modules\/(@(?:aws|aws-sdk|aws-crypto|smithy)\/[^/]+)$/.exec(path)?.[1];
    return name && !dev ? [`${name}@${version}`] : [];
  });
  return [...new Set(parts)].sort();
}

/** Those that `dependencies` does not hold to exactly that version. */
export function unpinnedSdk(lockfile: Lockfile, dependencies: Readonly<Record<string, string>>): string[] {
  const pins = Object.entries(dependencies).map(([name, version]) => `${name}@${version}`);
  return installedSdk(lockfile).filter((part) => !pins.includes(part));
}
