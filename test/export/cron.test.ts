import { expect, test } from "vitest";
import { toAwsCrons, toUnixCron } from "../../src/export/cron.ts";

test.each([
  ["*/15 * * * *", ["*/15 * * * ? *"], "*/15 * * * *"],
  ["0 8 * * MON-FRI", ["0 8 ? * MON,TUE,WED,THU,FRI *"], "0 8 * * 1,2,3,4,5"],
  ["0 8 * * FRI-SUN", ["0 8 ? * FRI,SAT,SUN *"], "0 8 * * 5,6,0"],
  ["0 8 1 6 SUN", ["0 8 1 6 ? *", "0 8 ? 6 SUN *"], "0 8 1 6 0"],
  ["0 8 */2 * MON", ["0 8 */2 * ? *", "0 8 ? * MON *"], "0 8 1-31/2 * 1"],
  ["0 8 1,15,L * *", ["0 8 1,15 * ? *", "0 8 L * ? *"], undefined],
  ["0 8 * * MON#2,FRI#L", ["0 8 ? * 2#2 *", "0 8 ? * 6L *"], undefined],
  ["0 8 13 * +FRI", [], undefined],
])("%s is %j for a fleet, and %j for a group", (cron, ofFleet, ofGroup) => {
  expect([toAwsCrons(cron), toUnixCron(cron)]).toEqual([ofFleet.map((fields) => `cron(${fields})`), ofGroup]);
});
