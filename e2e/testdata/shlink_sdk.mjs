// Drives every method of Shlink's SDK against an empty Atajo that has the domain go.example.
import assert from 'node:assert/strict';
import { ShlinkApiClient } from '@shlinkio/shlink-js-sdk';
import { FetchHttpClient } from '@shlinkio/shlink-js-sdk/fetch';

const { SERVER: baseUrl, KEY: apiKey } = process.env;
const connect = (apiKey) => new ShlinkApiClient(new FetchHttpClient(), { baseUrl, apiKey });
const shlink = connect(apiKey);
const kind = (name) => ({ type: `https://shlink.io/api/error/${name}` });
const longUrl = 'https://shop.example/sale?a=1&b=2';
const none = { total: 0, nonBots: 0, bots: 0 };

assert.equal((await shlink.health()).status, 'pass');
await assert.rejects(shlink.mercureInfo(), { status: 501, ...kind('mercure-not-configured') });
await assert.rejects(connect('wrong').listShortUrls(), { status: 401, ...kind('invalid-api-key') });

const meta = { validSince: '2020-01-01T00:00:00Z', validUntil: '2999-01-01T00:00:00Z', maxVisits: 9 };
const full = { longUrl, customSlug: 'docs/café', domain: 'go.example', title: 'Sale', tags: ['a', 'b c'], forwardQuery: true, ...meta };
const made = await shlink.createShortUrl(full);
assert.equal(made.shortUrl, 'http://go.example/docs/caf%C3%A9');
assert.deepEqual(made.meta, meta);
assert.deepEqual(await shlink.getShortUrl(made), made);
assert.deepEqual(await shlink.createShortUrl({ ...full, findIfExists: true }), made);
await assert.rejects(shlink.createShortUrl(full), { status: 400, customSlug: 'docs/café', ...kind('non-unique-slug') });
await assert.rejects(shlink.createShortUrl({ longUrl: 'nonsense' }), { invalidElements: ['longUrl'], ...kind('invalid-data') });

const plain = await shlink.createShortUrl({ longUrl, tags: ['a'] });
assert.equal(plain.domain, null);
const codes = async (params) => (await shlink.listShortUrls(params)).data.map((url) => url.shortCode);
assert.deepEqual(await codes({ orderBy: { field: 'title', dir: 'DESC' } }), [made.shortCode, plain.shortCode]);
assert.deepEqual(await codes({ tags: ['a', 'b c'], tagsMode: 'all' }), [made.shortCode]);
assert.deepEqual(await codes({ excludeTags: ['b c'], domain: 'DEFAULT', excludePastValidUntil: true }), [plain.shortCode]);
assert.equal((await shlink.listShortUrls({ itemsPerPage: 1 })).pagination.pagesCount, 2);

assert.deepEqual((await shlink.listTags()).data, ['a', 'b c']);
assert.deepEqual((await shlink.tagsStats()).data[0], { tag: 'a', shortUrlsCount: 2, visitsSummary: none });
assert.deepEqual(await shlink.getVisitsOverview(), { nonOrphanVisits: none, orphanVisits: none });

const edited = await shlink.updateShortUrl(made, { maxVisits: null, title: null, tags: ['c'] });
assert.deepEqual(edited, { ...made, meta: { ...meta, maxVisits: null }, title: null, tags: ['c'] });

const lost = 'https://shop.example/lost';
const redirects = { baseUrlRedirect: 'https://shop.example/', regular404Redirect: lost, invalidShortUrlRedirect: lost };
assert.deepEqual(await shlink.editDomainRedirects({ domain: 'go.example', ...redirects }), redirects);
assert.deepEqual((await shlink.listDomains()).data[1], { domain: 'go.example', isDefault: false, redirects });

for (const lacking of [
  () => shlink.getShortUrlVisits(made),
  () => shlink.deleteShortUrlVisits(made),
  () => shlink.getTagVisits('a'),
  () => shlink.getDomainVisits('DEFAULT'),
  () => shlink.getOrphanVisits(),
  () => shlink.getNonOrphanVisits(),
  () => shlink.deleteOrphanVisits(),
  () => shlink.getShortUrlRedirectRules(made),
  () => shlink.setShortUrlRedirectRules(made, { redirectRules: [] }),
  () => shlink.editTag({ oldName: 'a', newName: 'b' }),
  () => shlink.deleteTags(['a']),
]) {
  await assert.rejects(lacking, { status: 501, detail: /Atajo/ });
}

await shlink.deleteShortUrl(made);
await assert.rejects(shlink.getShortUrl(made), { status: 404, shortCode: 'docs/café', ...kind('short-url-not-found') });
console.log(plain.shortCode);
