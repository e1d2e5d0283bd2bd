<?xml version='1.0' encoding='utf-8'?>
<testsuites tests="5" failures="1" errors="0">
  <testsuite tests="5" failures="1" errors="0" name="Audits for 2026-12-01">
    <testcase classname="audit" name="pricing">
      <failure type="flagged" message="pricing: flagged; DP 0.170 by sex, limit 0.10; +0.071 (worse, beyond chance)">pricing: flagged; DP 0.170 by sex, limit 0.10; +0.071 (worse, beyond chance)
sex: The gap between “female” and “male” widened from 0.100 to 0.170 since 2026-11-01. Chance explains up to 0.028.</failure>
    </testcase>
    <testcase classname="audit" name="claims-cost">
      <system-out>claims-cost: flagged, accepted; DP 0.129 by sex, limit 0.10; −0.013 (within chance)
sex: Accepted up to DP 0.17 until 2027-06-30. Approver: Model risk committee. Reason: Follows the observed cost of claims; used for reserves, not for prices.</system-out>
    </testcase>
    <testcase classname="audit" name="credit-limit">
      <system-out>credit-limit: clear; DP 0.036 by sex, limit 0.10; −0.002 (within chance)</system-out>
    </testcase>
    <testcase classname="audit" name="renewal">
      <system-out>renewal: clear; DP 0.028 by sex, limit 0.10; 0.000 (same input)
The input is byte for byte that of 2026-11-01. The export may have stalled.</system-out>
    </testcase>
    <testcase classname="audit" name="fraud-review">
      <system-out>fraud-review: clear; DP 0.003 by sex, limit 0.10; −0.003 (within chance)</system-out>
    </testcase>
  </testsuite>
</testsuites>
