// Each function at 64 points, against the host's libm in f64. The allowed error,
// in units in the last place, is OpenCL's, or half a unit for `sqrt` and `fma`.
// Most functions of two arguments have 1.5 as their second.

// REQUIRES: device-math
// RUN: %run %s -D T=f16 -D EPSILON=9.765625e-4
// RUN: %run %s -D T=bf16 -D EPSILON=7.8125e-3
// RUN: %run %s -D T=f32 -D EPSILON=1.1920929e-7
// RUN: %run %s -D T=f64 -D EPSILON=2.220446049250313e-16 \
// RUN:   -D NARROW=bitcast -D WIDEN=bitcast

// CHECK-NOT: too far
// CHECK: all were checked

!table = memref<40x64x${T}>

gpu.module @kernels {
  gpu.func @apply(%t: !table) kernel {
    %i = gpu.thread_id x
    %second = arith.constant 1.5 : ${T}
    %x0 = affine.load %t[0, symbol(%i)] : !table
    %y0 = math.sin %x0 : ${T}
    affine.store %y0, %t[0, symbol(%i)] : !table
    %x1 = affine.load %t[1, symbol(%i)] : !table
    %sine, %y1 = math.sincos %x1 : ${T}
    affine.store %y1, %t[1, symbol(%i)] : !table
    %x2 = affine.load %t[2, symbol(%i)] : !table
    %y2 = math.tan %x2 : ${T}
    affine.store %y2, %t[2, symbol(%i)] : !table
    %x3 = affine.load %t[3, symbol(%i)] : !table
    %y3 = math.asin %x3 : ${T}
    affine.store %y3, %t[3, symbol(%i)] : !table
    %x4 = affine.load %t[4, symbol(%i)] : !table
    %y4 = math.acos %x4 : ${T}
    affine.store %y4, %t[4, symbol(%i)] : !table
    %x5 = affine.load %t[5, symbol(%i)] : !table
    %y5 = math.atan %x5 : ${T}
    affine.store %y5, %t[5, symbol(%i)] : !table
    %x6 = affine.load %t[6, symbol(%i)] : !table
    %y6 = math.sinh %x6 : ${T}
    affine.store %y6, %t[6, symbol(%i)] : !table
    %x7 = affine.load %t[7, symbol(%i)] : !table
    %y7 = math.cosh %x7 : ${T}
    affine.store %y7, %t[7, symbol(%i)] : !table
    %x8 = affine.load %t[8, symbol(%i)] : !table
    %y8 = math.tanh %x8 : ${T}
    affine.store %y8, %t[8, symbol(%i)] : !table
    %x9 = affine.load %t[9, symbol(%i)] : !table
    %y9 = math.asinh %x9 : ${T}
    affine.store %y9, %t[9, symbol(%i)] : !table
    %x10 = affine.load %t[10, symbol(%i)] : !table
    %y10 = math.acosh %x10 : ${T}
    affine.store %y10, %t[10, symbol(%i)] : !table
    %x11 = affine.load %t[11, symbol(%i)] : !table
    %y11 = math.atanh %x11 : ${T}
    affine.store %y11, %t[11, symbol(%i)] : !table
    %x12 = affine.load %t[12, symbol(%i)] : !table
    %y12 = math.exp %x12 : ${T}
    affine.store %y12, %t[12, symbol(%i)] : !table
    %x13 = affine.load %t[13, symbol(%i)] : !table
    %y13 = math.exp2 %x13 : ${T}
    affine.store %y13, %t[13, symbol(%i)] : !table
    %x14 = affine.load %t[14, symbol(%i)] : !table
    %y14 = math.expm1 %x14 : ${T}
    affine.store %y14, %t[14, symbol(%i)] : !table
    %x15 = affine.load %t[15, symbol(%i)] : !table
    %y15 = math.log %x15 : ${T}
    affine.store %y15, %t[15, symbol(%i)] : !table
    %x16 = affine.load %t[16, symbol(%i)] : !table
    %y16 = math.log2 %x16 : ${T}
    affine.store %y16, %t[16, symbol(%i)] : !table
    %x17 = affine.load %t[17, symbol(%i)] : !table
    %y17 = math.log10 %x17 : ${T}
    affine.store %y17, %t[17, symbol(%i)] : !table
    %x18 = affine.load %t[18, symbol(%i)] : !table
    %y18 = math.log1p %x18 : ${T}
    affine.store %y18, %t[18, symbol(%i)] : !table
    %x19 = affine.load %t[19, symbol(%i)] : !table
    %y19 = math.sqrt %x19 : ${T}
    affine.store %y19, %t[19, symbol(%i)] : !table
    %x20 = affine.load %t[20, symbol(%i)] : !table
    %y20 = math.rsqrt %x20 : ${T}
    affine.store %y20, %t[20, symbol(%i)] : !table
    %x21 = affine.load %t[21, symbol(%i)] : !table
    %y21 = math.cbrt %x21 : ${T}
    affine.store %y21, %t[21, symbol(%i)] : !table
    %x22 = affine.load %t[22, symbol(%i)] : !table
    %y22 = math.erf %x22 : ${T}
    affine.store %y22, %t[22, symbol(%i)] : !table
    %x23 = affine.load %t[23, symbol(%i)] : !table
    %y23 = math.erfc %x23 : ${T}
    affine.store %y23, %t[23, symbol(%i)] : !table
    %x24 = affine.load %t[24, symbol(%i)] : !table
    %y24 = math.floor %x24 : ${T}
    affine.store %y24, %t[24, symbol(%i)] : !table
    %x25 = affine.load %t[25, symbol(%i)] : !table
    %y25 = math.ceil %x25 : ${T}
    affine.store %y25, %t[25, symbol(%i)] : !table
    %x26 = affine.load %t[26, symbol(%i)] : !table
    %y26 = math.trunc %x26 : ${T}
    affine.store %y26, %t[26, symbol(%i)] : !table
    %x27 = affine.load %t[27, symbol(%i)] : !table
    %y27 = math.round %x27 : ${T}
    affine.store %y27, %t[27, symbol(%i)] : !table
    %x28 = affine.load %t[28, symbol(%i)] : !table
    %y28 = math.roundeven %x28 : ${T}
    affine.store %y28, %t[28, symbol(%i)] : !table
    %x29 = affine.load %t[29, symbol(%i)] : !table
    %y29 = math.absf %x29 : ${T}
    affine.store %y29, %t[29, symbol(%i)] : !table
    %x30 = affine.load %t[30, symbol(%i)] : !table
    %y30 = math.powf %x30, %second : ${T}
    affine.store %y30, %t[30, symbol(%i)] : !table
    %x31 = affine.load %t[31, symbol(%i)] : !table
    %y31 = math.atan2 %x31, %second : ${T}
    affine.store %y31, %t[31, symbol(%i)] : !table
    %x32 = affine.load %t[32, symbol(%i)] : !table
    %y32 = arith.remf %x32, %second : ${T}
    affine.store %y32, %t[32, symbol(%i)] : !table
    %five = arith.constant 5 : i32
    %minus_three = arith.constant -3 : i8
    %minus_seven = arith.constant -7 : index
    %x33 = affine.load %t[33, symbol(%i)] : !table
    %y33 = math.cos %x33 : ${T}
    affine.store %y33, %t[33, symbol(%i)] : !table
    %x34 = affine.load %t[34, symbol(%i)] : !table
    %y34 = math.fma %x34, %second, %x34 : ${T}
    affine.store %y34, %t[34, symbol(%i)] : !table
    %x35 = affine.load %t[35, symbol(%i)] : !table
    %y35 = math.copysign %second, %x35 : ${T}
    affine.store %y35, %t[35, symbol(%i)] : !table
    %x36 = affine.load %t[36, symbol(%i)] : !table
    %y36 = math.fpowi %x36, %five : ${T}, i32
    affine.store %y36, %t[36, symbol(%i)] : !table
    %x37 = affine.load %t[37, symbol(%i)] : !table
    %y37 = math.fpowi %x37, %minus_three : ${T}, i8
    affine.store %y37, %t[37, symbol(%i)] : !table
    %x38 = affine.load %t[38, symbol(%i)] : !table
    %y38 = math.fpowi %x38, %minus_seven : ${T}, index
    affine.store %y38, %t[38, symbol(%i)] : !table
    // An odd exponent that takes 41 bits, on numbers next to -1.
    %huge = arith.constant 1099511627777 : i64
    %x39 = affine.load %t[39, symbol(%i)] : !table
    %y39 = math.fpowi %x39, %huge : ${T}, i64
    affine.store %y39, %t[39, symbol(%i)] : !table
    gpu.return
  }
}

// For each function: the least and the greatest argument, and the allowed error.
memref.global "private" constant @limits : memref<40x3xf64> = dense<[
    [-9.0, 9.0, 4.0], [-9.0, 9.0, 4.0], [-1.4, 1.4, 5.0], [-1.0, 1.0, 4.0], [-1.0, 1.0, 4.0],
    [-9.0, 9.0, 5.0], [-5.0, 5.0, 4.0], [-5.0, 5.0, 4.0], [-4.0, 4.0, 5.0], [-9.0, 9.0, 4.0],
    [1.0, 9.0, 4.0], [-0.9, 0.9, 5.0], [-8.0, 8.0, 3.0], [-9.0, 9.0, 3.0], [-2.0, 2.0, 3.0],
    [0.1, 99.0, 3.0], [0.1, 99.0, 3.0], [0.1, 99.0, 3.0], [-0.5, 9.0, 2.0], [0.0, 99.0, 0.5],
    [0.1, 99.0, 2.0], [-99.0, 99.0, 2.0], [-3.0, 3.0, 16.0], [-2.0, 2.0, 16.0],
    [-9.0, 9.0, 0.0], [-9.0, 9.0, 0.0], [-9.0, 9.0, 0.0], [-15.75, 15.75, 0.0],
    [-15.75, 15.75, 0.0], [-9.0, 9.0, 0.0], [0.1, 9.0, 16.0], [-9.0, 9.0, 6.0],
    [-99.0, 99.0, 0.0], [-9.0, 9.0, 4.0], [-9.0, 9.0, 0.5], [-9.0, 9.0, 0.0],
    [-5.0, -0.5, 16.0], [-9.0, -0.5, 16.0], [0.5, 3.0, 16.0],
    [-1.00000000001, -0.99999999999, 16.0]]>

func.func private @sin(f64) -> f64
func.func private @cos(f64) -> f64
func.func private @tan(f64) -> f64
func.func private @asin(f64) -> f64
func.func private @acos(f64) -> f64
func.func private @atan(f64) -> f64
func.func private @sinh(f64) -> f64
func.func private @cosh(f64) -> f64
func.func private @tanh(f64) -> f64
func.func private @asinh(f64) -> f64
func.func private @acosh(f64) -> f64
func.func private @atanh(f64) -> f64
func.func private @exp(f64) -> f64
func.func private @exp2(f64) -> f64
func.func private @expm1(f64) -> f64
func.func private @log(f64) -> f64
func.func private @log2(f64) -> f64
func.func private @log10(f64) -> f64
func.func private @log1p(f64) -> f64
func.func private @sqrt(f64) -> f64
func.func private @cbrt(f64) -> f64
func.func private @erf(f64) -> f64
func.func private @erfc(f64) -> f64
func.func private @floor(f64) -> f64
func.func private @ceil(f64) -> f64
func.func private @trunc(f64) -> f64
func.func private @round(f64) -> f64
func.func private @rint(f64) -> f64
func.func private @fabs(f64) -> f64
func.func private @pow(f64, f64) -> f64
func.func private @atan2(f64, f64) -> f64
func.func private @fmod(f64, f64) -> f64
func.func private @fma(f64, f64, f64) -> f64
func.func private @copysign(f64, f64) -> f64
func.func private @logb(f64) -> f64

func.func private @reference(%function: index, %x: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %second = arith.constant 1.5 : f64
  %result = scf.index_switch %function -> f64
  case 0 { %y = func.call @sin(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 1 { %y = func.call @cos(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 2 { %y = func.call @tan(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 3 { %y = func.call @asin(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 4 { %y = func.call @acos(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 5 { %y = func.call @atan(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 6 { %y = func.call @sinh(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 7 { %y = func.call @cosh(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 8 { %y = func.call @tanh(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 9 { %y = func.call @asinh(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 10 { %y = func.call @acosh(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 11 { %y = func.call @atanh(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 12 { %y = func.call @exp(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 13 { %y = func.call @exp2(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 14 { %y = func.call @expm1(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 15 { %y = func.call @log(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 16 { %y = func.call @log2(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 17 { %y = func.call @log10(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 18 { %y = func.call @log1p(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 19 { %y = func.call @sqrt(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 20 { %r = func.call @sqrt(%x) : (f64) -> f64 %y = arith.divf %one, %r : f64 scf.yield %y : f64 }
  case 21 { %y = func.call @cbrt(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 22 { %y = func.call @erf(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 23 { %y = func.call @erfc(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 24 { %y = func.call @floor(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 25 { %y = func.call @ceil(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 26 { %y = func.call @trunc(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 27 { %y = func.call @round(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 28 { %y = func.call @rint(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 29 { %y = func.call @fabs(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 30 { %y = func.call @pow(%x, %second) : (f64, f64) -> f64 scf.yield %y : f64 }
  case 31 { %y = func.call @atan2(%x, %second) : (f64, f64) -> f64 scf.yield %y : f64 }
  case 32 { %y = func.call @fmod(%x, %second) : (f64, f64) -> f64 scf.yield %y : f64 }
  case 33 { %y = func.call @cos(%x) : (f64) -> f64 scf.yield %y : f64 }
  case 34 { %y = func.call @fma(%x, %second, %x) : (f64, f64, f64) -> f64 scf.yield %y : f64 }
  case 35 { %y = func.call @copysign(%second, %x) : (f64, f64) -> f64 scf.yield %y : f64 }
  case 36 { %n = arith.constant 5.0 : f64 %y = func.call @pow(%x, %n) : (f64, f64) -> f64 scf.yield %y : f64 }
  case 37 { %n = arith.constant -3.0 : f64 %y = func.call @pow(%x, %n) : (f64, f64) -> f64 scf.yield %y : f64 }
  case 38 { %n = arith.constant -7.0 : f64 %y = func.call @pow(%x, %n) : (f64, f64) -> f64 scf.yield %y : f64 }
  default { %n = arith.constant 1099511627777.0 : f64 %y = func.call @pow(%x, %n) : (f64, f64) -> f64 scf.yield %y : f64 }
  return %result : f64
}

func.func @main() {
  %limits = memref.get_global @limits : memref<40x3xf64>
  %inputs = memref.alloc() : !table
  %results = memref.alloc() : !table
  affine.for %f = 0 to 40 {
    %low = affine.load %limits[%f, 0] : memref<40x3xf64>
    %high = affine.load %limits[%f, 1] : memref<40x3xf64>
    %range = arith.subf %high, %low : f64
    affine.for %i = 0 to 64 {
      %integer = arith.index_cast %i : index to i32
      %steps = arith.sitofp %integer : i32 to f64
      %scaled = arith.mulf %steps, %range : f64
      %last = arith.constant 63.0 : f64
      %part = arith.divf %scaled, %last : f64
      %x = arith.addf %low, %part : f64
      %rounded = arith.${NARROW:-truncf} %x : f64 to ${T}
      affine.store %rounded, %inputs[%f, %i] : !table
    }
  }

  %table = gpu.alloc() : !table
  gpu.memcpy %table, %inputs : !table, !table
  gpu_launch.kernel @kernels::@apply grid(1) block(64) args(%table : !table)
  gpu.memcpy %results, %table : !table, !table

  affine.for %f = 0 to 40 {
    %units = affine.load %limits[%f, 2] : memref<40x3xf64>
    affine.for %i = 0 to 64 {
      %input = affine.load %inputs[%f, %i] : !table
      %result = affine.load %results[%f, %i] : !table
      %x = arith.${WIDEN:-extf} %input : ${T} to f64
      %found = arith.${WIDEN:-extf} %result : ${T} to f64
      %expected = func.call @reference(%f, %x) : (index, f64) -> f64
      %exponent = func.call @logb(%expected) : (f64) -> f64
      %scale = func.call @exp2(%exponent) : (f64) -> f64
      %epsilon = arith.constant ${EPSILON} : f64
      %unit = arith.mulf %scale, %epsilon : f64
      %allowed = arith.mulf %unit, %units : f64
      %difference = arith.subf %found, %expected : f64
      %error = math.absf %difference : f64
      %wrong = arith.cmpf ugt, %error, %allowed : f64
      scf.if %wrong {
        vector.print str "too far; function, argument, found, expected:\n"
        vector.print %f : index
        %values = vector.from_elements %x, %found, %expected : vector<3xf64>
        vector.print %values : vector<3xf64>
      }
    }
  }
  vector.print str "all were checked\n"
  return
}
