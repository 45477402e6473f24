"""The timing model beside the published measurements, as the table in docs/timing.md."""

from ascquant.bench.published import MEASUREMENTS

if __name__ == "__main__":
    print("| SoC | series | case | measured, us | modelled, us | error | fitted |\n|---|---|---|--:|--:|--:|---|")
    for row in MEASUREMENTS:
        modelled = row.model()
        figures = f"{row.measured_us:.1f} | {modelled:.1f} | {modelled / row.measured_us - 1:+.1%}"
        print(f"| {row.soc} | {row.series} | {row.name} | {figures} | {'yes' if row.fitted else 'no'} |", flush=True)
