// The few of a thread's functions that the C library lacks.
#include <cmath>

namespace tilescope {

// By bisection, since erfc only falls.
float InverseErfc(double value) {
    if (std::isnan(value) || value <= 0 || value >= 2) {
        return value == 0 ? INFINITY : (value == 2 ? -INFINITY : NAN);
    }
    double low = -11;
    double high = 11;
    for (int step = 0; step < 80; ++step) {
        const double middle = (low + high) / 2;
        (std::erfc(middle) > value ? low : high) = middle;
    }
    return value == 1 ? 0 : static_cast<float>(low);
}

// The angle is reduced first, so that whole turns give exactly 0.
float SinOfHalfTurns(double turns) {
    const double within = std::remainder(turns, 2);
    const double folded = std::abs(within) > 0.5 ? std::copysign(1, within) - within : within;
    return static_cast<float>(std::sin(M_PI * folded));
}

}  // namespace tilescope
