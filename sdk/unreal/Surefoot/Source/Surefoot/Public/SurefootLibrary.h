// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#pragma once

#include "CoreMinimal.h"
#include "Kismet/BlueprintFunctionLibrary.h"
#include "SurefootTypes.h"
#include "SurefootLibrary.generated.h"

class AActor;
class USplineComponent;

/** Nodes that add to an observation, or read an action, as an agent sees the world. Their maths is in surefoot/geometry.hpp. */
UCLASS()
class SUREFOOT_API USurefootLibrary : public UBlueprintFunctionLibrary
{
	GENERATED_BODY()

public:
	/** Adds 6 values: which way the rotation's forward and right axes point. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	static void AddLocalRotation(UPARAM(ref) TArray<float>& Observation, const FTransform& Agent, FRotator Rotation);

	/** Adds 9 values: a position, and then a rotation. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	static void AddLocalTransform(UPARAM(ref) TArray<float>& Observation, const FTransform& Agent, const FTransform& Other);

	/** Adds 2 values: the sine and the cosine of the difference, so that 359 degrees is near to 1. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	static void AddAngle(UPARAM(ref) TArray<float>& Observation, double Degrees, double RelativeTo);

	/** Adds a value for each ray. It is 1 for a hit at the start, and falls to 0 at the end, as for no hit. The actor itself is ignored. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations", meta = (Keywords = "trace lidar sensor"))
	static void AddRays(UPARAM(ref) TArray<float>& Observation, const AActor* Actor, FSurefootRays Rays);

	/** Adds 6 values for each point: its position, and the spline's direction there. The first point is the nearest to the agent. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations", meta = (Keywords = "track road path"))
	static void AddSplineAhead(UPARAM(ref) TArray<float>& Observation, const FTransform& Agent, const USplineComponent* Spline, int32 Points = 4, double Spacing = 500.0);

	/** Adds 2 values, which say how far along the spline a point is. */
	UFUNCTION(BlueprintCallable, Category = "Surefoot|Observations")
	static void AddSplineProportion(UPARAM(ref) TArray<float>& Observation, const USplineComponent* Spline, FVector Point);

	/** The distance gained along the spline between two points. Across the start of a loop it takes the short way. */
	UFUNCTION(BlueprintPure, Category = "Surefoot|Rewards")
	static double SplineProgress(const USplineComponent* Spline, FVector Before, FVector After);

	/** The part of a velocity that follows the spline, where it is nearest to the point. */
	UFUNCTION(BlueprintPure, Category = "Surefoot|Rewards")
	static double SpeedAlongSpline(const USplineComponent* Spline, FVector Point, FVector Velocity);

	/** Up to 3 values of an action, along the agent's axes, as a vector of the world. */
	UFUNCTION(BlueprintPure, Category = "Surefoot|Actions")
	static FVector WorldVector(const FTransform& Agent, const TArray<float>& Values);

	/** The agent's rotation after it turns by 3 values of an action: degrees about its forward, right and up axes, all at once. */
	UFUNCTION(BlueprintPure, Category = "Surefoot|Actions")
	static FRotator WorldRotation(const FTransform& Agent, const TArray<float>& Values);
};
