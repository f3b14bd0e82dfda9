// Drives every method of Shlink's SDK against an empty Atajo that has the domain go.example, and that takes a
// visitor's country from the header X-Country.
import assert from 'node:assert/strict';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { ShlinkApiClient } from '@shlinkio/shlink-js-sdk';
import { FetchHttpClient } from '@shlinkio/shlink-js-sdk/fetch';
import bowser from 'bowser';

const { SERVER: baseUrl, KEY: apiKey } = process.env;
const connect = (apiKey) => new ShlinkApiClient(new FetchHttpClient(), { baseUrl, apiKey });
const shlink = connect(apiKey);
const kind = (name) => ({ type: `https://shlink.io/api/error/${name}` });
const longUrl = 'https://shop.example/sale?a=1&b=2';
const none = { total: 0, nonBots: 0, bots: 0 };

// visit resolves to where a visit is redirected.
const visit = (host, path, headers = {}) => new Promise((resolve, reject) => {
  const options = { headers: { host, ...headers }, agent: false };
  http.get(new URL(path, baseUrl), options, (response) => resolve(response.resume().headers.location)).on('error', reject);
});
// awaitVisits resolves to a list of visits once that has the given length. The test's own timeout bounds the wait.
const awaitVisits = async (total, list) => {
  for (; ; await sleep(100)) {
    const visits = await list();
    if (visits.pagination.totalItems >= total) {
      assert.equal(visits.pagination.totalItems, total);
      return visits.data;
    }
  }
};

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

assert.deepEqual((await shlink.listTags()).data, ['a', 'b-c']);
assert.deepEqual((await shlink.tagsStats()).data[0], { tag: 'a', shortUrlsCount: 2, visitsSummary: none });
assert.deepEqual(await shlink.getVisitsOverview(), { nonOrphanVisits: none, orphanVisits: none });

const edited = await shlink.updateShortUrl(made, { maxVisits: null, title: null, tags: ['c'] });
assert.deepEqual(edited, { ...made, meta: { ...meta, maxVisits: null }, title: null, tags: ['c'] });

await shlink.editTag({ oldName: 'c', newName: 'd' });
await assert.rejects(shlink.editTag({ oldName: 'c', newName: 'e' }), { status: 404, tag: 'c', ...kind('tag-not-found') });
await assert.rejects(shlink.editTag({ oldName: 'a', newName: 'd' }), { status: 409, ...kind('tag-conflict') });
await shlink.deleteTags(['a', 'none']);
assert.deepEqual((await shlink.listTags()).data, ['d']);

const when = (type, matchValue) => ({ type, matchKey: null, matchValue });
const redirectRules = [
  { longUrl: 'https://app.example/', priority: 1, conditions: [when('device', 'ios')] },
  { longUrl: 'https://de.example/', priority: 2, conditions: [when('language', 'de'), when('geolocation-country-code', 'AT')] },
];
const rules = { defaultLongUrl: longUrl, redirectRules };
assert.deepEqual(await shlink.setShortUrlRedirectRules(made, { redirectRules }), rules);
assert.deepEqual(await shlink.getShortUrlRedirectRules(made), rules);
const byAddress = { redirectRules: [{ longUrl, conditions: [when('ip-address', '192.0.2.1')] }] };
await assert.rejects(shlink.setShortUrlRedirectRules(made, byAddress), { status: 400, detail: /ip-address/ });

const webKit = 'AppleWebKit/605.1.15 (KHTML, like Gecko)';
const chrome = 'AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0';
const agents = [
  '(X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0',
  `(iPhone; CPU iPhone OS 18_6 like Mac OS X) ${webKit} Version/18.6 Mobile/15E148 Safari/604.1`,
  `(iPad; CPU OS 18_6 like Mac OS X) ${webKit} CriOS/140.0.7339.122 Mobile/15E148 Safari/604.1`,
  `(Macintosh; Intel Mac OS X 10_15_7) ${webKit} Version/18.6 Safari/605.1.15`,
  `(Windows NT 10.0; Win64; x64) ${chrome} Safari/537.36 Edg/140.0.0.0`,
  `(Windows NT 10.0; Win64; x64) ${chrome} Safari/537.36 OPR/122.0.0.0`,
  '(Windows NT 10.0; Trident/7.0; rv:11.0) like Gecko',
  `(X11; CrOS x86_64 14541.0.0) ${chrome} Safari/537.36`,
  `(Linux; Android 10; K) ${chrome} Mobile Safari/537.36`,
  '(Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) SamsungBrowser/28.0 Chrome/130.0.0.0 Mobile Safari/537.36',
].map((agent) => `Mozilla/5.0 ${agent}`);
const path = '/docs/caf%C3%A9';
const austrian = { 'accept-language': 'de-AT', 'x-country': 'AT', referer: 'https://news.example/today' };
assert.equal(await visit('go.example', path, { 'user-agent': agents[0], ...austrian }), 'https://de.example/');
for (const agent of agents.slice(1)) {
  const target = /iPhone|iPad/.test(agent) ? 'https://app.example/' : longUrl;
  assert.equal(await visit('go.example', path, { 'user-agent': agent }), target);
}
await visit('go.example', path, { 'user-agent': 'curl/8.5.0' });

const total = agents.length + 1;
const visits = await awaitVisits(total, () => shlink.getShortUrlVisits(made, { page: 1, itemsPerPage: 5000 }));
const [bot, ...people] = visits;
assert.equal(bot.potentialBot, true);
// The web client's charts show what they would for the real user agents.
const charted = (agent) => [bowser.parse(agent).browser.name, bowser.parse(agent).os.name];
assert.deepEqual(people.map(({ userAgent }) => charted(userAgent)).reverse(), agents.map(charted));
const { referer, visitLocation, visitedUrl, redirectUrl, date } = people.at(-1);
assert.deepEqual([referer, visitLocation.countryName, visitedUrl, redirectUrl],
  ['news.example', 'Austria', made.shortUrl, 'https://de.example/']);

assert.deepEqual((await shlink.getTagVisits('d', { excludeBots: true, domain: 'go.example' })).data, people);
assert.deepEqual((await shlink.getDomainVisits('go.example', { page: 2, itemsPerPage: 4 })).data, visits.slice(4, 8));
assert.deepEqual((await shlink.getDomainVisits('DEFAULT')).data, []);
assert.deepEqual((await shlink.getNonOrphanVisits({ startDate: date })).data, visits);
assert.deepEqual((await shlink.getNonOrphanVisits({ endDate: '2020-01-01T23:59:59+01:00' })).data, []);
assert.deepEqual(await codes({ orderBy: { field: 'nonBotVisits', dir: 'DESC' } }), [made.shortCode, plain.shortCode]);
assert.deepEqual(await shlink.deleteShortUrlVisits(made), { deletedVisits: total });
assert.deepEqual((await shlink.getShortUrlVisits(made)).data, []);

const redirects = {
  baseUrlRedirect: 'https://shop.example/?from={DOMAIN}',
  regular404Redirect: 'https://old.example/{ORIGINAL_PATH}',
  invalidShortUrlRedirect: 'https://shop.example/lost?on={DOMAIN}&path={ORIGINAL_PATH}',
};
assert.deepEqual(await shlink.editDomainRedirects({ domain: 'go.example', ...redirects }), redirects);
assert.deepEqual((await shlink.listDomains()).data[1], { domain: 'go.example', isDefault: false, redirects });
const person = { 'user-agent': agents[0] };
assert.equal(await visit('go.example', '/', person), 'https://shop.example/?from=go.example');
assert.equal(await visit('go.example', '/a/b', person), 'https://old.example/a/b');
assert.equal(await visit('go.example', '/typo', person), 'https://shop.example/lost?on=go.example&path=%2Ftypo');

const orphans = await awaitVisits(2, () => shlink.getOrphanVisits());
assert.deepEqual(Object.fromEntries(orphans.map(({ type, visitedUrl }) => [type, visitedUrl])),
  { invalid_short_url: 'http://go.example/typo', regular_404: 'http://go.example/a/b' });
assert.equal((await shlink.getVisitsOverview()).orphanVisits.total, 2);
assert.deepEqual(await shlink.deleteOrphanVisits(), { deletedVisits: 2 });
assert.deepEqual(await shlink.getVisitsOverview(), { nonOrphanVisits: none, orphanVisits: none });

await shlink.deleteShortUrl(made);
await assert.rejects(shlink.getShortUrl(made), { status: 404, shortCode: 'docs/café', ...kind('short-url-not-found') });
console.log(plain.shortCode);
